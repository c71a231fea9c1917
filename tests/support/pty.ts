// Runs ctx on a real pseudo-terminal, through the system's `script` program.
import assert from "node:assert/strict";
import { CTX_BIN, until } from "./project.ts";

const quote = (word) => `'${word.replaceAll("'", `'\\''`)}'`;

/** What stays on the screen of `output`, once the lines that it erased are gone. */
export function visible(output) {
  return output.split("\n").map((line) => line.split("\r\x1b[K").at(-1)).join("\n");
}

/** Starts ctx in the project `p`. `stdout` is the screen; `answer` waits for a text, then types. */
export function onTerminal(p, args, env = {}) {
  const command = [CTX_BIN, ...args];
  const scriptArgs = Deno.build.os === "darwin"
    ? ["-q", "/dev/null", ...command]
    : ["-qec", `exec ${command.map(quote).join(" ")}`, "/dev/null"];
  const live = p.start(scriptArgs, { bin: "script", stdin: "open", env });
  const keyboard = live.child.stdin.getWriter();
  let [seen, hasEnded] = [0, false];
  live.answer = async (prompt, keys) => {
    const isShown = () => live.stdout.includes(prompt, seen);
    await until(() => hasEnded || isShown()).catch(() => {});
    assert.ok(isShown(), `no "${prompt}" on the screen:\n${live.stdout.slice(seen)}`);
    seen = live.stdout.indexOf(prompt, seen) + prompt.length;
    await keyboard.write(new TextEncoder().encode(keys));
  };
  live.done = live.done.finally(() => {
    hasEnded = true;
    return keyboard.close().catch(() => {});
  });
  return live;
}
