import assert from "node:assert/strict";
import { CTX_BIN } from "../support/project.ts";

/** Runs a script in which `$0` is ctx. */
export const shell = (p, script, wrap = []) =>
  p.run([...wrap, "sh", "-c", script, CTX_BIN], { bin: "env" });
export const withMounts = (p, script) => shell(p, script, ["unshare", "-Urm"]);

export function assertPlain(stderr, cause) {
  assert.match(stderr, cause);
  assert.match(stderr, /^hint: /m);
  assert.doesNotMatch(stderr, /^\s+at |Uncaught|--debug/m);
}
