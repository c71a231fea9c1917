// One instance of wasmoon's WebAssembly build of Lua. We link it ourselves: the package's loader
// wants Node's modules or a CDN, and gives the C library files. Here it gets a clock and memory.
// Nor do our limits hold through the package's API (1.16): `pcall` catches its timeout, a string is
// cut at its first NUL, and its memory cap makes allocation five times slower.
import { MIB } from "../../base/files.ts";
import { utf8 } from "../../base/text.ts";
import type { CApi } from "./c_api.ts";
import { clockImports } from "./clock.ts";

/** All the memory that one VM may have. */
export const MAX_MEMORY = 256 * MIB;
const PAGE = 65_536;

/** How the C library's `longjmp`, and so a Lua error, crosses JavaScript. Never catch it. */
const LONGJMP = Symbol("longjmp");

export const OUT_OF_MEMORY = "not enough memory";

/** A module that exports the function it imports, since a table takes only WebAssembly functions. */
function adapter(signature: number[]): WebAssembly.Module {
  const header = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
  const type = [1, signature.length + 2, 1, 0x60, ...signature];
  const importEF = [2, 7, 1, 1, 0x65, 1, 0x66, 0, 0];
  const exportF = [7, 5, 1, 1, 0x66, 0, 0];
  return new WebAssembly.Module(new Uint8Array([...header, ...type, ...importEF, ...exportF]));
}

const I32 = 0x7f;
const SIGNATURES = { cFunction: [1, I32, 1, I32], hook: [2, I32, I32, 0] };
const adapters: Partial<Record<keyof typeof SIGNATURES, WebAssembly.Module>> = {};

/**
 * Used for one job and then dropped, never closed. So an exception of ours may unwind the C stack
 * from anywhere, and neither `pcall`, a coroutine, `__close` nor `__gc` gets a say.
 */
export class Machine {
  readonly c: CApi;

  constructor(module: WebAssembly.Module) {
    const provided: Record<string, unknown> = {
      ...clockImports(() => this.c.memory.buffer),
      emscripten_resize_heap: (size: number) => this.#grow(size >>> 0),
      _emscripten_throw_longjmp: () => {
        throw LONGJMP;
      },
      invoke_vii: (fn: number, a: number, b: number) => {
        const stack = this.c.stackSave();
        try {
          (this.c.__indirect_function_table.get(fn) as (a: number, b: number) => void)(a, b);
        } catch (thrown) {
          if (thrown !== LONGJMP) throw thrown;
          this.c.stackRestore(stack);
          this.c.setThrew(1, 0);
        }
      },
      environ_sizes_get: () => 0,
      environ_get: () => 0,
    };
    const imports: Record<string, Record<string, WebAssembly.ImportValue>> = {};
    for (const { module: space, name } of WebAssembly.Module.imports(module)) {
      (imports[space] ??= {})[name] = provided[name] as WebAssembly.ImportValue ?? (() => {
        throw new Error(`Lua's C library called ${name}, which it does not have`);
      });
    }
    this.c = new WebAssembly.Instance(module, imports).exports as unknown as CApi;
    this.c.emscripten_stack_init();
    this.c.__wasm_call_ctors();
  }

  /** A C pointer to `fn`. */
  pointerTo(kind: keyof typeof SIGNATURES, fn: (state: number) => number | void): number {
    const module = adapters[kind] ??= adapter(SIGNATURES[kind]);
    const { f } = new WebAssembly.Instance(module, { e: { f: fn } }).exports;
    const table = this.c.__indirect_function_table;
    const pointer = table.grow(1);
    table.set(pointer, f as () => void);
    return pointer;
  }

  /** A copy of `data` in C's memory, with a NUL after it. The caller frees it. */
  copyIn(data: string | Uint8Array): { pointer: number; size: number } {
    const bytes = typeof data === "string" ? utf8(data) : data;
    const pointer = this.c.malloc(bytes.length + 1);
    if (!pointer) throw new Error(OUT_OF_MEMORY);
    const memory = new Uint8Array(this.c.memory.buffer, pointer);
    memory.set(bytes);
    memory[bytes.length] = 0;
    return { pointer, size: bytes.length };
  }

  #grow(size: number): boolean {
    if (size > MAX_MEMORY) return false;
    const { memory } = this.c;
    const held = memory.buffer.byteLength;
    memory.grow(Math.ceil((Math.min(MAX_MEMORY, Math.max(size, held * 1.5)) - held) / PAGE));
    return true;
  }
}
