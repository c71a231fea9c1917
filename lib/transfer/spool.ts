import { join } from "node:path";
import { MIB, readInto, writeAll } from "../base/files.ts";
import { explain } from "../base/explain.ts";
import { utf8 } from "../base/text.ts";
import { makePrivateDir } from "../config/state_dir.ts";

/** A shorter text is not worth a write, and no id, hash or keyword of a run is as long. */
export const LONG_TEXT = 1024;

/** This much stays in memory, so that a small run needs no file. */
const KEPT_IN_MEMORY = 2 * MIB;

const POOLED_BYTES = 32_768;

/** Keeps long texts in a file that has no name, and gives a short stand-in for each. */
export class Spool implements Disposable {
  readonly #folder: string;
  /** It stands on both sides of a stand-in, and no file can know it beforehand. */
  readonly #mark = `<${crypto.randomUUID()}>`;
  readonly #places: { offset: number; size: number }[] = [];
  readonly #decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  #seen = 0;
  #size = 0;
  #file: Deno.FsFile | undefined;

  /** The file is made in `folder`, since the system's temporary folder may be in memory. */
  constructor(folder: string) {
    this.#folder = folder;
  }

  /** A stand-in for `text`, or `text` itself where that is better kept in memory. */
  readonly stow = (text: string): string => {
    if (text.length < LONG_TEXT || (this.#seen += text.length) < KEPT_IN_MEMORY) return text;
    // UTF-8 cannot spell half of a surrogate pair.
    if (!text.isWellFormed()) return text;
    const bytes = utf8(text);
    try {
      this.#file ??= this.#open();
      writeAll(this.#file, bytes);
    } catch (error) {
      throw explain(error, this.#folder);
    }
    const index = this.#places.push({ offset: this.#size, size: bytes.length }) - 1;
    this.#size += bytes.length;
    release(bytes);
    return this.#mark + index + this.#mark;
  };

  /** `kept` with each stand-in in it replaced by its text. */
  readonly fetch = (kept: string): string =>
    kept.includes(this.#mark) ? [...this.parts(kept)].join("") : kept;

  /** The same in parts, for a text that is too long to hold. */
  *parts(kept: string): Generator<string> {
    for (const [at, part] of kept.split(this.#mark).entries()) {
      yield at % 2 ? this.#read(Number(part)) : part;
    }
  }

  [Symbol.dispose](): void {
    this.#file?.close();
  }

  #read(index: number): string {
    const { offset, size } = this.#places[index]!;
    const bytes = new Uint8Array(size);
    this.#file!.seekSync(offset, Deno.SeekMode.Start);
    const text = this.#decoder.decode(readInto(this.#file!, bytes));
    release(bytes);
    return text;
  }

  #open(): Deno.FsFile {
    makePrivateDir(this.#folder);
    const path = join(this.#folder, `${crypto.randomUUID()}.tmp`);
    const file = Deno.openSync(path, { createNew: true, read: true, append: true, mode: 0o600 });
    Deno.removeSync(path);
    return file;
  }
}

/** Frees bytes now. The collector would wait until many such had piled up. */
export function release({ buffer, length }: Uint8Array): void {
  // A few bytes may lie in a pool, beside others that are still in use.
  if (length >= POOLED_BYTES && buffer instanceof ArrayBuffer) buffer.transfer(0);
}
