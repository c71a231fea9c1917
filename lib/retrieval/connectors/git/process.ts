import { abortable, MAX_TIMER_MS } from "../../../base/async.ts";
import { optionalEnv, wholeEnv } from "../../../base/env.ts";
import { CtxError } from "../../../base/errors.ts";
import { oneLine, utf8 } from "../../../base/text.ts";
import { programGrants, startProgram } from "../../../sandbox/process.ts";

/** Set when ctx runs inside a git hook, where they would point git at that repository. */
const REPOSITORY_VARIABLE =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|SHALLOW_FILE|QUARANTINE_PATH|.*OBJECT_DIRECTOR.*)$/;

/** The same limit serves every transport, under the name that git has for it. */
const SILENCE_VARIABLE = "GIT_HTTP_LOW_SPEED_TIME";
const SILENCE_SECONDS = 120;

function startGit(gitDir: string, args: readonly string[], signal?: AbortSignal) {
  signal?.throwIfAborted();
  const env = {
    GIT_TERMINAL_PROMPT: "0",
    // By itself git waits for ever on a server that has gone silent.
    GIT_HTTP_LOW_SPEED_LIMIT: "1",
    [SILENCE_VARIABLE]: String(SILENCE_SECONDS),
    // Leaves out `ext::` and other helpers, with which a URL could name a program to run.
    GIT_ALLOW_PROTOCOL: "file:git:http:https:ssh",
    ...Object.fromEntries(
      Object.entries(wholeEnv()).filter(([name]) => !REPOSITORY_VARIABLE.test(name)),
    ),
    // Its progress is read, so it has to be in English.
    LANGUAGE: "en",
  };
  try {
    const { child, stop } = startProgram({
      argv: ["git", `--git-dir=${gitDir}`, "--literal-pathspecs", ...args],
      grants: programGrants("git", "reads a git source", []),
      ...{ env, stdin: "piped", terminal: args.includes("fetch") },
    });
    signal?.addEventListener("abort", stop);
    const dispose = () => (signal?.removeEventListener("abort", stop), stop());
    return { child, stop, [Symbol.asyncDispose]: dispose };
  } catch (error) {
    const { cause } = error as Error;
    if (!(cause instanceof Deno.errors.NotFound)) throw error;
    throw new CtxError("git_error", "git is not installed", { hint: "put git on PATH", cause });
  }
}

const PROGRESS = /^(remote: )?(\w+ing \w+: +\d|Total \d)/;

/** The error for what git writes to stderr, should it fail. `onText` hears each piece as it comes. */
async function failure(
  stderr: ReadableStream<Uint8Array<ArrayBuffer>>,
  onText?: (text: string) => void,
): Promise<CtxError> {
  let said = "";
  for await (const text of stderr.pipeThrough(new TextDecoderStream())) {
    said = (said + text).slice(-16_384);
    onText?.(text);
  }
  const lines = said.replace(/\/\/[^/\s]*@/g, "//").split(/[\r\n]/)
    .filter((line) => !PROGRESS.test(line));
  return new CtxError("git_error", `git failed: ${oneLine(lines.join("\n"), 400)}`, {
    hint: "check the source's url and branch, and that git can fetch it without asking questions",
  });
}

/** The NUL-separated fields that a git command prints. Leaving the loop early stops the command. */
export async function* gitFields(
  gitDir: string,
  args: readonly string[],
  signal?: AbortSignal,
): AsyncGenerator<string> {
  await using running = startGit(gitDir, args, signal);
  const { child } = running;
  await child.stdin.close();
  const fault = failure(child.stderr);
  let rest = "";
  for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) {
    const fields = (rest + text).split("\0");
    rest = fields.pop()!;
    yield* fields;
  }
  const { success } = await child.status;
  signal?.throwIfAborted();
  if (!success) throw await abortable(fault, signal);
  if (rest) yield rest;
}

/**
 * Runs `git fetch`, and gives up once it has reported no progress for too long. Git has such a limit
 * for HTTP alone, and none for `git://` or ssh.
 */
export async function gitFetch(gitDir: string, args: readonly string[], signal?: AbortSignal) {
  const seconds = Number(optionalEnv(SILENCE_VARIABLE) ?? SILENCE_SECONDS);
  await using running = startGit(gitDir, [
    // A small pack is otherwise unpacked with no progress shown, and so is the upkeep after a fetch.
    ...["-c", "fetch.unpackLimit=1", "-c", "gc.auto=0", "-c", "maintenance.auto=false"],
    ...["fetch", "--progress", ...args],
  ], signal);
  const { child, stop } = running;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let [patience, silent, over] = [1, false, false];
  function heard(text: string) {
    clearTimeout(timer);
    // With the whole pack here, git checks it without a word, which takes minutes for a huge one.
    if (/Receiving objects: 100%/.test(text)) patience = 10;
    // A little more, so that over HTTP git's own message comes first. As for git, 0 is no limit.
    const ms = Math.min((seconds * patience + 2) * 1000, MAX_TIMER_MS);
    if (seconds > 0 && !over) timer = setTimeout(() => (silent = true, stop()), ms);
  }
  heard("");
  const fault = failure(child.stderr, heard);
  await Promise.all([child.stdin.close(), child.stdout.cancel()]);
  const { success } = await child.status;
  // A helper such as ssh may hold stderr open until it is ended.
  await stop();
  over = true;
  clearTimeout(timer);
  signal?.throwIfAborted();
  if (silent) {
    throw new CtxError("git_error", `git failed: the server was silent for ${seconds} s`, {
      hint: `check the source's url, or allow more seconds with ${SILENCE_VARIABLE}`,
    });
  }
  if (!success) throw await abortable(fault, signal);
}

/** Runs a git command, and gives what it prints. */
export async function git(gitDir: string, args: readonly string[], signal?: AbortSignal) {
  return (await Array.fromAsync(gitFields(gitDir, args, signal))).join("").trim();
}

/** Reads blobs through one `git cat-file`, which is started by the first of them. */
export class BlobReader {
  #git: ReturnType<typeof startGit> | undefined;
  #pipes: [WritableStreamDefaultWriter<Uint8Array>, ReadableStreamDefaultReader<Uint8Array>] | [] =
    [];
  #fault: Promise<CtxError> | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(readonly gitDir: string, readonly signal?: AbortSignal) {}

  /** The content of a blob whose size is known. Calls may overlap. */
  read(id: string, size: number): Promise<Uint8Array> {
    const content = this.#queue.then(() => this.#fetch(id, size));
    this.#queue = content;
    return content;
  }

  async #fetch(id: string, size: number): Promise<Uint8Array> {
    if (!this.#git) {
      this.#git = startGit(this.gitDir, ["cat-file", "--batch=%(objecttype)"], this.signal);
      this.#pipes = [this.#git.child.stdin.getWriter(), this.#git.child.stdout.getReader()];
      this.#fault = failure(this.#git.child.stderr);
    }
    const [input, output] = this.#pipes;
    await input!.write(utf8(`${id}\n`));
    const header = utf8("blob\n");
    const answer = new Uint8Array(header.length + size + 1);
    for (let at = 0; at < answer.length;) {
      const { value } = await output!.read();
      if (!value) throw await this.#fault;
      if (header.some((byte, i) => byte !== (value[i - at] ?? byte))) {
        throw new CtxError("git_error", `the cached clone lacks the blob ${id}`);
      }
      answer.set(value, at);
      at += value.length;
    }
    return answer.subarray(header.length, -1);
  }

  /** Ends the process once the reads that were asked for are done. */
  async [Symbol.asyncDispose](): Promise<void> {
    await this.#queue.catch(() => {});
    const [input, output] = this.#pipes;
    await Promise.allSettled([
      input?.close(),
      output?.cancel(),
      this.#git?.child.status,
      this.#fault,
    ]);
    await this.#git?.[Symbol.asyncDispose]();
  }
}
