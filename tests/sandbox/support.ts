import { join } from "node:path";
import { probeSandbox } from "../../lib/sandbox/os/probe.ts";
import { acting } from "../dev_tools/support.ts";
import { binding } from "../support/agents.ts";
import { CTX_BIN, ROOT } from "../support/project.ts";

export const APPROVED = ["--approve", "workspace_write", "--approve", "network"];

let obstacle;
export const engine = await probeSandbox(undefined).catch((error) => void (obstacle = error));
// CI sets this, so that a machine that has lost its sandbox cannot pass by leaving the tests out.
if (obstacle && Deno.env.get("CTX_TEST_SANDBOX")) throw obstacle;

export const LINUX = Deno.build.os === "linux";

const AS_NOBODY = ["--reuid=65534", "--regid=65534", "--clear-groups"];

/** Why `nobody` gets no sandbox where root does: a bwrap in root's home, or no user namespaces. */
function obstacleForNobody() {
  const sandbox = [engine.program, "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc"];
  // `env` starts bwrap, because setpriv itself can still enter any folder.
  const args = [...AS_NOBODY, "env", ...sandbox, "true"];
  const { success, stderr } = new Deno.Command("setpriv", { args, cwd: "/" }).outputSync();
  return success ? undefined : new Error(new TextDecoder().decode(stderr).trim());
}

/** A test that needs a real sandbox for `user`. Without one it is listed as left out, with the reason. */
export function sandboxTest(name, fn, { linuxOnly = false, user } = {}) {
  const lack = obstacle ?? (user === "an ordinary user" ? obstacleForNobody() : undefined);
  const why = lack ? ` (NOT RUN: ${lack.message})` : "";
  Deno.test({ name: name + why, ignore: Boolean(lack) || (linuxOnly && !LINUX), fn });
}

/** A workspace whose agent runs each of `scripts` in the sandbox, through a binding with `config`. */
export function boxed(scripts, { config = {}, files, ...rest } = {}) {
  const calls = scripts.map((
    script,
  ) => ["box", typeof script === "string" ? { argv: ["sh", "-c", script] } : script]);
  const tool = binding("box", "builtin.workspace.exec", { config });
  return acting(calls, { files: { ...tool, ...files }, ...rest });
}

/** The results of a run's calls. */
export async function resultsOf(p, flags = [], options = {}) {
  const calls = await p.calls([...APPROVED, ...flags], options);
  return calls.map(({ status, output }) =>
    status === "ok" ? JSON.parse(output) : { status, output }
  );
}

/** Who the tests run ctx as. Only root can be both. */
export const USERS = Deno.uid() === 0 && LINUX && CTX_BIN === join(ROOT, "dist/ctx")
  ? ["root", "an ordinary user"]
  : ["this user"];

/** Hands the project to `nobody`, with a copy of ctx and Deno that it can reach. */
export async function runAs(p, user) {
  if (user !== "an ordinary user") return;
  const prepare = `mkdir tools dist; cp -R "$0/dist/lib" "$0/dist/ctx.js" dist
    sed "s|^deno=.*|deno=deno|" "$0/dist/ctx" > dist/ctx; chmod +x dist/ctx
    chown -R 65534:65534 .; ln "$1" tools/deno || cp "$1" tools/deno; ln -s "$2" tools/bwrap`;
  await p.ok(["-c", prepare, ROOT, Deno.execPath(), engine.program], { bin: "sh", cwd: p.base });
  p.env.PATH = `${p.base}/tools:${p.env.PATH}`;
  p.env.DENO_DIR = `${p.base}/cache`;
  const { start } = p;
  p.start = (args, { bin = `${p.base}/dist/ctx`, ...options } = {}) =>
    start([...AS_NOBODY, bin, ...args], { ...options, bin: "setpriv" });
}
