// Runs the compile script with Deno itself standing in for its `denort` runtime, which would have
// to be downloaded. What comes out holds the real files and flags, but cannot be run.
import { join } from "node:path";
import { denoDir } from "../support/machine.ts";
import { ROOT } from "../support/project.ts";

export const latin1 = (bytes) => new TextDecoder("latin1").decode(bytes);

/** Runs the script as `deno task compile` does when it is typed in the project `p`. */
export function compile(p, args, { code, env = { DENORT_BIN: Deno.execPath() } } = {}) {
  const script = ["run", "-A", "--cached-only", join(ROOT, "scripts/compile.ts"), ...args];
  return p.ok(script, {
    bin: Deno.execPath(),
    cwd: ROOT,
    code,
    env: { DENO_DIR: denoDir(), DENO_NO_UPDATE_CHECK: "1", INIT_CWD: p.root, ...env },
  });
}

/** The JSON value that starts at `opening`, and ends at the last `close` that makes it whole. */
function jsonAt(bytes, text, opening, close) {
  const start = text.lastIndexOf(opening);
  for (let end = start; start >= 0 && (end = text.indexOf(close, end + 1)) > 0;) {
    try {
      return JSON.parse(new TextDecoder().decode(bytes.subarray(start, end + 1)));
    } catch {
      // That one closed a nested value.
    }
  }
  throw new Error(`the binary holds no ${opening}`);
}

/** What Deno put in a binary: its settings, the size of each file by path, and all its bytes. */
export function unpack(path) {
  const bytes = Deno.readFileSync(path);
  const text = latin1(bytes);
  const sizes = {};
  const list = (entries, folder) => {
    for (const { File, Dir } of entries) {
      if (Dir) list(Dir.e, `${folder}${Dir.n}/`);
      else sizes[folder + File.n] = File.o[1];
    }
  };
  list(jsonAt(bytes, text, '[{"File":{"n":"ctx.js"', "]"), "");
  return { settings: jsonAt(bytes, text, '{"argv":[', "}"), sizes, text };
}
