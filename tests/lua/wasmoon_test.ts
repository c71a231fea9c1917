// lib/lua/vm links wasmoon's WebAssembly file itself, so it rests on names that the package does not
// promise. machine.ts says why. If an upgrade fails here, compare it and clock.ts
// with the loader in the package's dist/index.js.
import assert from "node:assert/strict";
import { join } from "node:path";
import { loadWasm } from "../../lib/lua/load_wasm.ts";
import { Machine } from "../../lib/lua/vm/machine.ts";
import { ROOT } from "../support/project.ts";

const MOVED = "wasmoon's glue.wasm has changed; see the comment in this file";

/** What the C library asks of its host. We give it a clock and memory; the others throw if called. */
const IMPORTS = `__syscall_dup3 __syscall_fcntl64 __syscall_ioctl __syscall_openat
  __syscall_readlinkat __syscall_renameat __syscall_rmdir __syscall_unlinkat
  _emscripten_get_now_is_monotonic _emscripten_throw_longjmp _gmtime_js
  _localtime_js _mktime_js _tzset_js abort emscripten_date_now
  emscripten_resize_heap environ_get environ_sizes_get exit fd_close fd_read
  fd_seek fd_write invoke_vii strftime system`.split(/\s+/);

Deno.test("wasmoon's WebAssembly still has the imports and exports that we link", async () => {
  const module = await loadWasm();
  const imports = WebAssembly.Module.imports(module).map(({ name }) => name);
  assert.deepEqual(imports.sort(), IMPORTS, `${MOVED}. It imports: ${imports.join(" ")}`);

  const { c } = new Machine(module);
  const source = Deno.readTextFileSync(join(ROOT, "lib/lua/vm/c_api.ts"));
  const declared = [...source.matchAll(/^ {2}(\w+)(?:\((.*)\))?:/gm)];
  assert.ok(declared.length > 30);
  for (const [, name, parameters] of declared) {
    assert.ok(name in c, `${MOVED}. It no longer exports ${name}`);
    if (parameters === undefined) continue;
    const count = parameters.split(":").length - 1;
    assert.equal(c[name].length, count, `${MOVED}. ${name} no longer takes ${count} arguments`);
  }
});
