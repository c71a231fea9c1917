#!/usr/bin/env node
// Puts the continual harness into a Claude Code or Codex conversation, at SessionStart and
// UserPromptSubmit. It stands alone, so copy it anywhere:
//
//   node inject-harness.mjs [--max-bytes N]
//   deno run --allow-read --allow-env inject-harness.mjs [--max-bytes N]
//
// It only reads, and always exits 0: any other code would disturb or block the user's prompt.
// `continual hook` and an agent's [agent.harness] import their selection from here. It runs before
// every prompt and ends before any code is optimised, so it leaves the work to native string
// functions, and has no static import and no Unicode regular expression.
// @ts-check

/**
 * @typedef {{ scope: string, state: { entries?: unknown } }} Source
 * @typedef {{ kind: string, scope: string, id: string, title: string, body: string, time: string }} Item
 * @typedef {(name: string) => string | undefined} Env
 * @typedef {object} Host What the hook needs of its runtime.
 * @property {string[]} args
 * @property {Env} env
 * @property {() => string} cwd
 * @property {() => Promise<Uint8Array>} stdin
 * @property {(path: string) => { size: number, isFile: boolean, mode: number | null }} stat
 * @property {(path: string) => Uint8Array} read
 */

/** Under Claude Code's 10,000 characters, and about Codex's 2,500 tokens, in any script. */
export const DEFAULT_MAX_BYTES = 9000;
const MIN_BYTES = 500;
const MAX_FILE_BYTES = 64 * 1024 * 1024;
const STICKY_BIT = 0o1000;
const MAX_TERMS = 200;
/** How many entries may fail to fit the last of the room before the search for one ends. */
const MAX_MISSES = 20;

/** @type {Record<string, string>} */
const HEADINGS = {
  prompt: "Prompt notes",
  memory: "Memories",
  skill: "Skills",
  subagent: "Subagents",
};

// Worded as a fact: hosts treat context that reads like a command as a possible injection.
const INTRO = "# Continual harness\nThese entries were saved in earlier work, for this project " +
  "(local) or for all of this user's projects (global).";

const STOP_WORDS = new Set(
  ("an and are as at be but by can could do does for from has have how if in is it me my not of " +
    "on or our please should so that the this to us was we what when where which why will with " +
    "would you your").split(" "),
);

const encoder = new TextEncoder();

/** @type {(value: unknown) => value is Record<string, unknown>} */
const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** @type {(value: unknown) => string} */
const textOf = (value) => typeof value === "string" ? value : "";

/** @type {(text: string) => number} */
const sizeOf = (text) => encoder.encode(text).length;

/** @type {(entry: Record<string, unknown>) => string} */
function usageOf({ reference, arguments: args }) {
  if (!isObject(reference)) return "";
  const module = textOf(reference.import) || textOf(reference.python_import);
  const callable = textOf(reference.callable) || textOf(reference.call_pattern);
  const takes = isObject(args) && Object.keys(args).length ? `, with ${JSON.stringify(args)}` : "";
  return module ? `\nPython: ${callable} from ${module}${takes}` : "";
}

/** @type {(sources: Source[]) => Item[]} */
function itemsOf(sources) {
  const items = [];
  for (const { scope, state: { entries } } of sources) {
    for (const kind of Object.keys(HEADINGS)) {
      const ofKind = isObject(entries) && entries[kind];
      if (!isObject(ofKind)) continue;
      for (const id of Object.keys(ofKind)) {
        const entry = ofKind[id];
        if (typeof entry !== "object" || entry === null) continue;
        const fields = /** @type {Record<string, unknown>} */ (entry);
        const { title, content, updated_at: time } = fields;
        const body = typeof content === "string" ? content : "";
        items.push({
          kind,
          scope,
          id,
          title: typeof title === "string" ? title : "",
          body: kind === "skill" ? body + usageOf(fields) : body,
          time: typeof time === "string" ? time : "",
        });
      }
    }
  }
  return items;
}

/**
 * What to look for: the starts of words, less common English endings, and pairs of characters in
 * scripts that are written without spaces. A long prompt counts by its start and its end.
 * @type {(prompt: string) => string[]}
 */
function termsOf(prompt) {
  const text = prompt.length > 8000 ? `${prompt.slice(0, 4000)} ${prompt.slice(-4000)}` : prompt;
  const runs =
    /([\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af]+)|[a-z0-9\u00c0-\u0dff\u0f00-\u1fff]{2,}/g;
  const terms = new Set();
  for (const [word, unspaced] of text.toLowerCase().matchAll(runs)) {
    if (unspaced) {
      for (let at = 0; at < Math.max(1, word.length - 1); at++) terms.add(word.slice(at, at + 2));
    } else if (!STOP_WORDS.has(word)) {
      terms.add(word.replace(/^(.{4,}?)(?:ments?|ions?|ing|ies|ed|es|[esy])$|^(...)s$/, "$1$2"));
    }
  }
  const all = [...terms];
  all.splice(MAX_TERMS / 2, Math.max(0, all.length - MAX_TERMS));
  return all;
}

/** @type {(code: number) => boolean} */
const isWordCode = (code) => (code >= 97 && code <= 122) || (code >= 48 && code <= 57);

/**
 * Scores as BM25 does without term frequency: a rare term counts for more, a long entry for less.
 * A term in the title counts double. A term must start a word; a short one or a number, be one.
 * @type {(items: Item[], terms: string[]) => number[]}
 */
function scoresOf(items, terms) {
  const scores = new Array(items.length).fill(0);
  if (terms.length === 0) return scores;
  // One text for all, with each entry's end noted, so that only matches cost any JavaScript.
  let length = 0;
  const ends = items.map(({ title, body }) => length += title.length + body.length + 2);
  // U+0130 is the one letter whose lower case is longer.
  const text = items.map(({ title, body }) => `${title}\n${body}\n`).join("")
    .replaceAll("\u0130", "i").toLowerCase();
  const average = text.length / items.length;
  for (const term of terms) {
    const isSpaced = isWordCode(term.charCodeAt(0));
    const isWhole = isSpaced && (term.length < 3 || term.charCodeAt(term.length - 1) <= 57);
    // What most entries say would tell them apart by length alone, which must not outrank age.
    const most = Math.max(2, items.length / 2);
    const hits = [];
    for (
      let index = 0, from = 0, at;
      hits.length <= most && (at = text.indexOf(term, from)) >= 0;
    ) {
      from = at + term.length;
      if (isSpaced && isWordCode(text.charCodeAt(at - 1))) continue;
      if (isWhole && isWordCode(text.charCodeAt(from))) continue;
      while ((ends[index] ?? length) <= at) index++;
      const start = ends[index - 1] ?? 0;
      const end = from = ends[index] ?? length;
      const inTitle = at - start < (items[index]?.title.length ?? 0);
      hits.push({ index, weight: (inTitle ? 2 : 1) / (3 + (end - start) / average) });
    }
    if (hits.length > most) continue;
    const rarity = Math.log(1 + items.length / hits.length);
    hits.forEach(({ index, weight }) => scores[index] += rarity * weight);
  }
  return scores;
}

/**
 * Prompt notes first, then by score, then the newest; writers give times in UTC, which sort as
 * text. Each entry's rank is spelled as a string, since a sort with no callback is much faster.
 * @type {(items: Item[], scores: number[]) => Item[]}
 */
function ranked(items, scores) {
  const keys = items.map(({ kind, time }, index) => {
    const score = Math.min(Math.ceil((scores[index] ?? 0) * 200), 0x7fff);
    const rank = String.fromCharCode(kind === "prompt" ? 0x8000 + score : score);
    return `${rank}${time} ${1e8 + index}`;
  });
  return keys.sort().reverse().map((key) => /** @type {Item} */ (items[Number(key.slice(-8))]));
}

/**
 * Later lines are indented, so that no entry can pass for a heading or for another entry.
 * @type {(item: Item) => string}
 */
function lineOf({ scope, id, title, body }) {
  return `\n- ${`[${scope}:${id}] ${title}: ${body}`.trimEnd().replace(/\r\n?|\n/g, "\n  ")}`;
}

/** @type {(line: string, maxBytes: number) => string} */
function cut(line, maxBytes) {
  const mark = " [cut]";
  const { read } = encoder.encodeInto(line, new Uint8Array(maxBytes - mark.length));
  return line.slice(0, read) + mark;
}

/** @type {(kept: { kind: string, line: string }[]) => string} */
function render(kept) {
  const sections = Object.entries(HEADINGS).map(([kind, heading]) => {
    const lines = kept.filter((item) => item.kind === kind).map((item) => item.line);
    return lines.length ? `\n\n## ${heading}${lines.join("")}` : "";
  });
  return INTRO + sections.join("");
}

/** @type {(omitted: number, total: number) => string} */
const omissions = (omitted, total) =>
  `\n\n${omitted} of ${total} entries omitted for space. The harness's state holds them all.`;

/**
 * The entries of `sources` as text of at most `maxBytes` of UTF-8; empty when there are none. If not
 * all fit, prompt notes come first, then what is most relevant to `prompt`, then the newest.
 * @param {Source[]} sources
 * @param {string} prompt
 * @param {number} maxBytes
 * @returns {string}
 */
export function selectEntries(sources, prompt, maxBytes = DEFAULT_MAX_BYTES) {
  const items = itemsOf(sources);
  if (items.length === 0) return "";
  const cap = Math.max(maxBytes, MIN_BYTES);
  let least = 0;
  if (
    items.every(({ id, title, body }) => (least += id.length + title.length + body.length) < cap)
  ) {
    const whole = render(items.map((item) => ({ kind: item.kind, line: lineOf(item) })));
    if (sizeOf(whole) <= cap) return whole;
  }

  const frame = render(Object.keys(HEADINGS).map((kind) => ({ kind, line: "" })));
  let room = cap - frame.length - omissions(items.length, items.length).length;
  const kept = [];
  let misses = 0;
  for (const item of ranked(items, scoresOf(items, termsOf(prompt)))) {
    let line = lineOf(item);
    let size = sizeOf(line);
    // With this much room, the start of a long entry is worth more than a lesser entry.
    if (size > room && room > cap / 8) size = sizeOf(line = cut(line, Math.floor(room / 2)));
    if (size <= room) {
      room -= size;
      kept.push({ kind: item.kind, line });
    } else if (++misses > MAX_MISSES) break;
  }
  const omitted = items.length - kept.length;
  return render(kept) + (omitted ? omissions(omitted, items.length) : "");
}

/**
 * The folder of each scope, by the rules of the library's `loadConfig`.
 * @param {Env} env
 * @param {string} cwd What a relative folder in a variable resolves against.
 * @param {string} root The folder that holds the default local harness.
 * @returns {{ local: string, global: string | undefined }}
 */
export function foldersOf(env, cwd, root = cwd) {
  const home = env("HOME") || env("USERPROFILE");
  /** @type {(variable: string, below?: string) => string | undefined} */
  const folder = (variable, below = "") => {
    const value = env(variable)?.trim().replace(/^~(?=$|[/\\])/, (tilde) => home || tilde);
    return value ? (/^([a-z]:)?[/\\]/i.test(value) ? value : `${cwd}/${value}`) + below : undefined;
  };
  return {
    local: folder("CONTINUAL_HARNESS_DIR") ?? folder("RLM_HARNESS_STATE_DIR") ??
      folder("RLM_SESSION_DIR", "/harness") ?? `${root}/.rlm-mcp/harness`,
    global: folder("CONTINUAL_HARNESS_GLOBAL_DIR") ?? folder("RLM_GLOBAL_HARNESS_STATE_DIR") ??
      folder("PRIME_AGENT_CODING_AGENT_DIR", "/harness") ??
      folder("PI_CODING_AGENT_DIR", "/harness") ??
      (home ? `${home}/.prime/agent/harness` : undefined),
  };
}

/** @type {(bytes: Uint8Array) => unknown} */
function parse(bytes) {
  const encoding = bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8";
  return JSON.parse(new TextDecoder(encoding).decode(bytes));
}

/** @type {(host: Host, file: string) => Source["state"]} */
function readState(host, file) {
  let info;
  try {
    info = host.stat(file);
  } catch (error) {
    if (["ENOENT", "ENOTDIR"].includes(Object(error).code)) return {};
    throw error;
  }
  if (!info.isFile || info.size > MAX_FILE_BYTES) throw new Error("not a file of at most 64 MiB");
  const state = parse(host.read(file));
  if (!isObject(state) || !isObject(state.entries ?? {})) throw new Error("not a harness's state");
  if ((state.schema ?? 1) !== 1) throw new Error("its schema is not 1");
  return state;
}

/**
 * The nearest folder, from `start` upward, that has a harness of its own. The search ends at the
 * root of a repository or a workspace. It never climbs into the home folder, whose harness is no
 * project's, nor into one such as /tmp, where another user could have put one.
 * @param {Pick<Host, "env" | "stat">} host
 * @param {string} start
 * @returns {string | undefined}
 */
export function projectRoot(host, start) {
  /** @type {(path: string) => ReturnType<Host["stat"]> | undefined} */
  const look = (path) => {
    try {
      return host.stat(path);
    } catch {
      return undefined;
    }
  };
  const home = (host.env("HOME") || host.env("USERPROFILE"))?.replace(/[/\\]+$/, "");
  for (let folder = start;;) {
    if (look(`${folder}/.rlm-mcp/harness`)) return folder;
    if (folder === home || look(`${folder}/.git`) || look(`${folder}/.ctx`)) return;
    const parent = folder.replace(/[/\\]+[^/\\]+[/\\]*$/, "");
    const isShared = (look(parent)?.mode ?? 0) & STICKY_BIT;
    if (!parent || parent === folder || parent === home || isShared) return;
    folder = parent;
  }
}

/**
 * The folders for an event. In Claude Code its `cwd` follows the model's `cd`, even out of the
 * project, while the MCP server goes on where the session began.
 * @type {(host: Host, cwd: string) => ReturnType<typeof foldersOf>}
 */
function foldersAt(host, cwd) {
  const began = host.env("CLAUDE_PROJECT_DIR") || cwd;
  const root = projectRoot(host, cwd) ?? (began === cwd ? cwd : projectRoot(host, began));
  return foldersOf(host.env, began, root);
}

/**
 * Answers the event on stdin: `output` is for stdout, and `faults` are for stderr.
 * @param {Host} host
 * @returns {Promise<{ output: string, faults: string[] }>}
 */
export async function answerHook(host) {
  const given = await host.stdin().then(parse).catch(() => undefined);
  const event = isObject(given) ? given : {};
  const hookEventName = textOf(event.hook_event_name) || "SessionStart";
  if (hookEventName !== "SessionStart" && hookEventName !== "UserPromptSubmit") {
    return { output: "", faults: [] };
  }

  const { local, global } = foldersAt(host, textOf(event.cwd) || host.cwd());
  const sources = [];
  const faults = [];
  let notice = "";
  for (const [scope, folder] of Object.entries(local === global ? { local } : { local, global })) {
    if (!folder) continue;
    const file = `${folder}/harness_state.json`;
    try {
      sources.push({ scope, state: readState(host, file) });
    } catch (error) {
      faults.push(`cannot read ${file}: ${Object(error).message}`);
      // Hosts hide the stderr of a hook that exits 0, so the model is told too.
      notice += `\n\nThe ${scope} harness_state.json cannot be read, so its entries are missing.`;
    }
  }
  const cap = Number(/--max-bytes[= ](\d+)/.exec(host.args.join(" "))?.[1] ?? DEFAULT_MAX_BYTES);
  const entries = selectEntries(sources, textOf(event.prompt), cap - notice.length);
  const additionalContext = (entries + notice).trim();
  const output = JSON.stringify({ hookSpecificOutput: { hookEventName, additionalContext } });
  return { output: additionalContext && output, faults };
}

/** @type {(args: string[]) => Host} */
export const denoHost = (args) => ({
  args,
  env: (variable) =>
    Deno.permissions.querySync({ name: "env", variable }).state === "granted"
      ? Deno.env.get(variable)
      : undefined,
  cwd: Deno.cwd,
  stdin: async () =>
    Deno.stdin.isTerminal() ? new Uint8Array() : await new Response(Deno.stdin.readable).bytes(),
  stat: Deno.statSync,
  read: Deno.readFileSync,
});

/** Runs the hook under Node, if this file is the script that Node was started with. */
async function runOnNode() {
  const { process } = globalThis;
  const fs = process.getBuiltinModule?.("node:fs") ?? await import("node:fs");
  const url = process.getBuiltinModule?.("node:url") ?? await import("node:url");
  const script = fs.realpathSync(process.argv[1] ?? "");
  if (script !== fs.realpathSync(url.fileURLToPath(import.meta.url))) return;
  /** @type {<T>(work: () => T) => Promise<T>} */
  const patiently = async (work) => {
    // Descriptors are used bare, since loading Node's streams would cost more than all the rest.
    while (true) {
      try {
        return work();
      } catch (error) {
        if (Object(error).code !== "EAGAIN") throw error;
        await new Promise((resolve) => setTimeout(resolve, 2));
      }
    }
  };
  const { output, faults } = await answerHook({
    args: process.argv.slice(2),
    env: (name) => process.env[name],
    cwd: () => process.cwd(),
    async stdin() {
      const parts = [];
      for (let length = fs.fstatSync(0).isCharacterDevice() ? 0 : 1; length;) {
        const part = new Uint8Array(65536);
        length = await patiently(() => fs.readSync(0, part));
        parts.push(part.subarray(0, length));
      }
      return globalThis.Buffer.concat(parts);
    },
    stat(path) {
      const info = fs.statSync(path);
      return { size: info.size, isFile: info.isFile(), mode: info.mode };
    },
    read: (path) => fs.readFileSync(path),
  });
  for (const fault of faults) console.error(fault);
  const bytes = encoder.encode(output && `${output}\n`);
  for (let at = 0; at < bytes.length;) at += await patiently(() => fs.writeSync(1, bytes, at));
}

async function runOnDeno() {
  const { output, faults } = await answerHook(denoHost(Deno.args));
  for (const fault of faults) console.error(fault);
  if (output) console.log(output);
}

// Node 20 has no `import.meta.main`, so there `runOnNode` finds out.
if (import.meta.main !== false) {
  ("Deno" in globalThis ? runOnDeno() : runOnNode()).catch((error) => console.error(`${error}`));
}
