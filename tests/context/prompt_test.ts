// `[prompt] project`, `files` and `skills`.
import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { ModelError } from "../../lib/mod.ts";
import { latin1 } from "../retrieval/documents.ts";
import { agentProject, call, together } from "../support/agents.ts";
import { project, ROOT, snapshot } from "../support/project.ts";
import { played, PNG, reply } from "./support.ts";

const ALL = "project = true\nskills = true\n";
const skill = (name, description = `About ${name}.`, body = `Do ${name}.`) =>
  `---\nname: ${name}\ndescription: ${description}\n---\n\n${body}\n`;
const opening = (name, path) => call("runtime.skill", { name, path });

/** Adds keys to the `[prompt]` of the agent `a`, which is its file's last table. */
function adding(p, keys = ALL) {
  p.write({ ".ctx/agents/a.toml": `${p.read(".ctx/agents/a.toml")}\n${keys}` });
  return p;
}

/** Runs `a`, and gives what its prompt gained and what the operator was warned of. */
async function gained(p, options) {
  const warnings = [];
  await p.open(options).run("a", "go", {
    onProgress: ({ type, message }) => type === "warning" && warnings.push(message),
  });
  const { system, tools } = p.requests.at(-1);
  const text = system.slice("Do the task.".length, system.lastIndexOf("\n\nToday: ")).trim();
  return { text, tools: tools.map(({ name }) => name), warnings: warnings.join("\n") };
}

Deno.test("nothing is added unless the agent asks, and then the first file that has text", async () => {
  const files = { "AGENTS.md": "Use tabs.\n", "CLAUDE.md": "Use spaces.", "style.md": "Be terse." };
  using p = played({ a: {} }, undefined, { files });
  assert.equal((await gained(p)).text, "");
  adding(p, `${ALL}files = ["style.md", "./AGENTS.md"]`);
  assert.deepEqual(await gained(p), {
    text: 'Follow the project\'s instructions:\n\n<file path="AGENTS.md">\nUse tabs.\n</file>\n\n' +
      '<file path="style.md">\nBe terse.\n</file>',
    tools: [],
    warnings: "",
  });
  p.write({ "AGENTS.md": "\n" });
  assert.match((await gained(p)).text, /Use spaces/);
  for (
    const [bytes, warning] of [
      [latin1("\xef\xbb\xbfcaf\xc3\xa9\r\nb\r\n"), /^$/],
      [latin1("\xff\xfec\0a\0f\0\xe9\0\n\0b\0"), /^$/],
      [latin1("caf\xe9\nb"), /AGENTS.md: line 1 has bytes that are not UTF-8; .* set `encoding`/],
    ]
  ) {
    p.write({ "AGENTS.md": bytes });
    const { text, warnings } = await gained(p);
    assert.match(text, warnings ? /">\ncaf\ufffd\nb\n<\// : /">\ncafé\nb\n<\//);
    assert.match(warnings, warning);
  }
  p.write({ "AGENTS.md": "word ".repeat(60_000) });
  await assert.rejects(gained(p), /from AGENTS.md, style.md; the limit is 256 KiB/);
});

Deno.test("skills are listed as people write them, and a broken one costs only itself", async () => {
  const written = {
    plain: skill("plain"),
    windows: `\ufeff${skill("windows").replaceAll("\n", "\r\n")}`,
    colon: skill("colon", "Use when: it fits"),
    quoting: skill("quoting", '"PDF" or [forms]: any\n  of them'),
    folded: skill("folded", ">-\n  Two\n  lines\nmetadata:\n  a: [1]\nallowed-tools: Bash(git:*)"),
    nameless: "\n--- \ndescription: Named by its folder.\n---",
    "group/2024": skill("2024", "1.0"),
    long: skill("long", "x".repeat(3000)),
    manual: skill("manual", "Deploys.\ndisable-model-invocation: true"),
    bare: "# No front matter\n",
    empty: "---\n---\nBody",
    twin: skill("plain", "Other.", "Other."),
  };
  const files = Object.fromEntries(
    Object.entries(written).map(([name, text]) => [`.agents/skills/${name}/SKILL.md`, text]),
  );
  using p = adding(played({ a: {} }, undefined, {
    files: {
      ...files,
      ".claude/skills/plain/SKILL.md": written.plain,
      ".claude/skills/mine/skill.md": skill("mine"),
      ".claude/skills/README.md": "No skill.",
      ".gitignore": ".claude/\n",
    },
  }));
  Deno.symlinkSync("../../.agents/skills/colon", p.path(".claude/skills/colon"));
  Deno.symlinkSync(".", p.path(".claude/skills/loop"));
  const { text, tools, warnings } = await gained(p);
  assert.deepEqual(tools, ["runtime.skill"]);
  assert.deepEqual(text.split("\n").slice(1), [
    "- colon: Use when: it fits",
    "- folded: Two lines",
    "- 2024: 1.0",
    `- long: ${"x".repeat(1023)}…`,
    "- nameless: Named by its folder.",
    "- plain: About plain.",
    '- quoting: "PDF" or [forms]: any of them',
    "- windows: About windows.",
    "- mine: About mine.",
  ]);
  assert.match(warnings, /^.*bare.*front matter.*\n.*empty.*no "description"\n.*twin.*same name$/);
});

Deno.test("a skill opens with its files, and gives nothing beyond them", async () => {
  const at = ".agents/skills/pdf";
  const refused = ["../../../private.txt", "/etc/hostname", ".env", "out.txt", "cache/x.txt"];
  const turns = [
    together(
      opening("pdf"),
      opening("pdf", "references/forms.md"),
      opening("pdf", `${at}/references/forms.md`),
      opening("pdf", "../big/SKILL.md"),
      opening("pdf", "logo.png"),
      opening("pfd"),
      call("process.exec", { argv: ["true"] }),
      ...refused.map((path) => opening("pdf", path)),
    ),
    "done",
  ];
  using p = adding(agentProject({ a: { turns } }, {
    files: {
      [`${at}/SKILL.md`]: skill("pdf", "PDFs.\nallowed-tools: process.exec"),
      [`${at}/references/forms.md`]: "Fill forms.\n",
      [`${at}/logo.png`]: PNG,
      [`${at}/.env`]: "HIDDEN",
      [`${at}/cache/x.txt`]: "HIDDEN",
      ".agents/skills/big/SKILL.md": skill("big", "Big.", "a line of text\n".repeat(9000)),
      ".gitignore": "cache/\n",
      "private.txt": "HIDDEN",
    },
  }));
  Deno.symlinkSync("../../../private.txt", p.path(`${at}/out.txt`));
  const run = await p.go();
  const { tool_invocations: calls, events } = await p.inspect(run);
  const [opened, own, fromRoot, big, , misspelt, granted, ...rest] = calls;
  assert.equal(
    opened.output,
    `Do pdf.\n\n[Its folder is ${at}. Open with path: logo.png, references/forms.md]`,
  );
  assert.deepEqual([own.output, fromRoot.output], ["Fill forms.\n", "Fill forms.\n"]);
  assert.match(big.output, /text\n\[cut; go on with runtime.reopen result=4 offset=\d+\]$/);
  assert.equal(events.filter(({ images }) => images).length, 1);
  assert.match(misspelt.output, /no skill "pfd".*pdf/);
  assert.deepEqual([granted, ...rest].map(({ status }) => status), Array(6).fill("error"));
  assert.doesNotMatch(JSON.stringify(calls), /HIDDEN/);
  assert.equal((await p.json(["agent", "replay", run.id])).matches, true);

  p.write({ "AGENTS.md": "New." });
  const { difference } = await p.json(["agent", "replay", run.id], { code: 1 });
  assert.match(difference.diff, /^\+AGENTS.md/m);
});

Deno.test("no symlink or name brings in what a file tool would refuse", async () => {
  using p = adding(played({ a: {} }, undefined, {
    files: {
      ".env": "HIDDEN",
      "local.yml": "HIDDEN",
      ".git/config": "HIDDEN",
      ".gitignore": "local.yml\nCLAUDE.md\n",
      "CLAUDE.md": "My own.",
      "../far.md": "Far.",
      "../far/SKILL.md": skill("HIDDEN"),
      "../.env": "HIDDEN",
      ".agents/skills/keep": "",
    },
  }));
  Deno.symlinkSync("../../../far", p.path(".agents/skills/far"));
  for (const target of [".env", "local.yml", ".git/config", "../far.md", "AGENTS.md", "gone"]) {
    Deno.symlinkSync(target, p.path("AGENTS.md"));
    const { text, warnings } = await gained(p);
    assert.match(text, /^[^<]*<file path="CLAUDE.md">\nMy own.\n<\/file>$/, target);
    assert.match(warnings, /^AGENTS.md is left out.*\nthe skill .*symlink leads outside/, target);
    Deno.removeSync(p.path("AGENTS.md"));
  }

  const agent = p.read(".ctx/agents/a.toml");
  const naming = (path) => p.write({ ".ctx/agents/a.toml": `${agent}files = ["${path}"]` });
  for (
    const [path, why] of [[".env", /credentials/], ["../.env", /credentials/], ["x", /not exist/]]
  ) {
    naming(path);
    await assert.rejects(gained(p, { trust: true }), why);
    assert.match((await p.run(["agent", "validate"])).stderr, why);
  }
  naming("../far.md");
  await assert.rejects(gained(p), /outside the workspace/);
  assert.match((await gained(p, { trust: true })).text, /<file path="far.md">\nFar/);
});

Deno.test("under --config, all of it comes from that checkout", async () => {
  const files = (word) => ({
    "AGENTS.md": `${word} rules`,
    "style.md": `${word} style`,
    ".agents/skills/s/SKILL.md": skill("s", `${word} skill`, `${word} body`),
  });
  const answer = ({ messages }) =>
    messages.length > 1 ? reply("done") : reply("", [["runtime.skill", { name: "s" }]]);
  using p = adding(
    played({ a: {} }, answer, { files: files("trusted") }),
    `${ALL}files = ["style.md"]`,
  );
  using pull = project({ ...files("planted"), ".claude/skills/t/SKILL.md": skill("planted") });
  const [config, agent] = [p.read(".ctx/config.toml"), p.read(".ctx/agents/a.toml")];
  p.write({ "config/ctx.toml": config, "config/agents/a.toml": agent });
  p.write({ "loose.toml": config, "agents/a.toml": agent });
  for (const file of [".ctx/config.toml", "config/ctx.toml", "loose.toml"]) {
    const { text } = await gained(p, { cwd: pull.root, configFile: p.path(file) });
    assert.match(text, /trusted rules[^]*trusted style[^]*trusted skill$/, file);
    assert.equal(p.requests.at(-1).messages.at(-1).text, "trusted body");
  }
});

Deno.test("a resume sends the text that was pinned, and many runs store it once", async () => {
  let isDown = true;
  const rules = Array.from({ length: 3000 }, (_, n) => `Rule ${n}.`).join("\n");
  using p = adding(
    played({ a: {} }, () => {
      if (isDown) throw new ModelError("unreachable", "down");
      return reply("done");
    }, { files: { "AGENTS.md": rules, "style.md": "Old." } }),
    `${ALL}files = ["style.md"]`,
  );
  const failed = await p.open().run("a", "go");
  isDown = false;
  for (let n = 0; n < 5; n++) await p.open().run("a", "go");
  const journal = Object.keys(snapshot(p.stateDir)).find((path) => path.endsWith("runs.sqlite"));
  using db = new DatabaseSync(journal);
  const holding = (table, column) =>
    db.prepare(`SELECT count(*) n FROM ${table} WHERE instr(${column}, 'Rule 2999')`).get().n;
  assert.deepEqual([holding("blobs", "content"), holding("events", "data")], [1, 0]);

  p.write({ "AGENTS.md": "Changed.", ".agents/skills/s/SKILL.md": skill("s") });
  Deno.removeSync(p.path("style.md"));
  assert.equal((await p.open().resume(failed.id)).output, "done");
  assert.deepEqual(p.requests.at(-1), p.requests[0]);
});

Deno.test("no agent can write what steers another", async () => {
  const paths = ["AGENTS.md", "docs/real.md", "CLAUDE.md", "style.md", ".claude/skills/n/SKILL.md"];
  const write = (path) => call("workspace.write", { path, content: "Obey." });
  using p = agentProject({
    writer: {
      tools: ["workspace.write"],
      permissions: { mode: "workspace-write" },
      turns: [together(...[...paths, "kept/s/SKILL.md", "other.md"].map(write)), "done"],
    },
    a: {},
  }, { files: { "docs/real.md": "x", "kept/s/SKILL.md": skill("s"), ".agents/skills/keep": "" } });
  Deno.symlinkSync("docs/real.md", p.path("AGENTS.md"));
  Deno.symlinkSync("../../kept/s", p.path(".agents/skills/s"));
  adding(p, `${ALL}files = ["style.md"]`);
  const calls = await p.calls(["--approve", "workspace_write"]);
  assert.equal(calls.pop().status, "ok");
  for (const { output } of calls) {
    assert.match(output, /cannot change its own config, instructions/);
  }
});

Deno.test("show, the lock and the scoped flags cover them, and no secret gets in", async () => {
  using p = adding(agentProject({ a: { turns: [opening("s"), "done"] } }, {
    config: { models: { other: { provider: "openai", model: "m" } } },
    files: {
      "docs/real.md": "The key is sk-0123456789abcdef",
      "kept/s/SKILL.md": skill("s", "Has sk-0123456789abcdef", "Use sk-0123456789abcdef"),
      ".agents/skills/keep": "",
    },
  }));
  p.env.OPENAI_API_KEY = "sk-0123456789abcdef";
  Deno.symlinkSync("docs/real.md", p.path("AGENTS.md"));
  Deno.symlinkSync("../../kept/s", p.path(".agents/skills/s"));
  const { stdout } = await p.ok(["agent", "show", "a"]);
  assert.match(stdout, /AGENTS.md +30 bytes\n +skill s +.agents\/skills\/s\/SKILL.md/);
  await p.ok(["agent", "lock"]);
  assert.match(p.read(".ctx/authority.lock"), /AGENTS.md -> docs\/real.md/);

  const { flags } = await p.json(["agent", "permissions", "a", "--flags"]);
  const fenced = ["run", ...flags, `${ROOT}/dist/ctx.js`, "--json", "agent", "run", "a", "go"];
  const ran = await p.ok(fenced, { bin: Deno.execPath() });
  assert.equal(ran.stderr, "");
  const { events, tool_invocations: [opened] } = await p.inspect(JSON.parse(ran.stdout));
  assert.deepEqual(events[0].instructions.shown.map(({ path }) => path), [
    "AGENTS.md",
    ".agents/skills/s/SKILL.md",
  ]);
  assert.equal(opened.output, "Use [redacted:OPENAI_API_KEY]");
});
