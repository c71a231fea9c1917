import { dirname } from "node:path";
import { writeAll } from "../base/files.ts";
import { writing } from "../base/file_writes.ts";

/** Where some bytes lie in a pack. */
export interface Slot {
  offset: number;
  size: number;
}

const BUFFER_BYTES = 1 << 18;

/** The bytes of many files in one, which costs a fraction of making a file for each. */
export class Pack implements Disposable {
  readonly #file: Deno.FsFile;
  #position = 0;
  /** Small neighbours wait here, to be written in one go. */
  readonly #buffer = new Uint8Array(BUFFER_BYTES);
  readonly #waiting: Slot = { offset: 0, size: 0 };
  /** Holds what is added after {@link seal}. */
  #rest: Pack | undefined;

  /** Opens or makes the pack at `path`. What is added goes after its first `end` bytes. */
  constructor(private readonly path: string, public end = 0) {
    this.#file = Deno.openSync(path, { read: true, write: true, create: true, mode: 0o600 });
  }

  /** A pack in `folder` that has no name, so that it is gone however the process ends. */
  static temporary(folder: string): Pack {
    const path = `${folder}/${crypto.randomUUID()}.pack`;
    const pack = new Pack(path);
    Deno.removeSync(path);
    return pack;
  }

  /** How many bytes its file has. */
  get length(): number {
    this.flush();
    return this.#file.statSync().size;
  }

  /** From now on its file grows no more, so that others can share it. What is added is not kept. */
  seal(): void {
    this.flush();
    this.#rest = Pack.temporary(dirname(this.path));
  }

  add(bytes: Uint8Array): Slot {
    if (this.#rest) return { offset: this.end + this.#rest.add(bytes).offset, size: bytes.length };
    const slot = { offset: this.end, size: bytes.length };
    this.write(slot, bytes);
    this.end += bytes.length;
    return slot;
  }

  /** Adds a part of `other` just as it is stored there. */
  append(other: Pack, { offset, size }: Slot): void {
    const buffer = new Uint8Array(Math.min(size, BUFFER_BYTES));
    for (let at = 0; at < size; at += buffer.length) {
      const part = other.#fill(buffer.subarray(0, size - at), offset + at);
      this.#write(part, this.end);
      this.end += part.length;
    }
  }

  write({ offset }: Slot, bytes: Uint8Array): void {
    this.#write(bytes, offset);
  }

  /** Hands all that was added to the system. Disposing of the pack does not. */
  flush(): void {
    const { offset, size } = this.#waiting;
    if (size) this.#put(this.#buffer.subarray(0, size), offset);
    this.#waiting.size = 0;
  }

  #write(bytes: Uint8Array, offset: number): void {
    const waiting = this.#waiting;
    const isNext = offset === waiting.offset + waiting.size;
    if (!isNext || waiting.size + bytes.length > BUFFER_BYTES) this.flush();
    if (bytes.length >= BUFFER_BYTES) return this.#put(bytes, offset);
    if (!waiting.size) waiting.offset = offset;
    this.#buffer.set(bytes, waiting.size);
    waiting.size += bytes.length;
  }

  #put(bytes: Uint8Array, offset: number): void {
    this.#seek(offset);
    writing(this.path, () => writeAll(this.#file, bytes));
    this.#position = offset + bytes.length;
  }

  /** Where the file is too short, the rest is zeros. */
  read({ offset, size }: Slot): Uint8Array {
    if (this.#rest && offset >= this.end) {
      return this.#rest.read({ offset: offset - this.end, size });
    }
    return this.#fill(new Uint8Array(size), offset);
  }

  #fill(bytes: Uint8Array, offset: number): Uint8Array {
    this.flush();
    this.#seek(offset);
    const size = bytes.length;
    let at = 0;
    for (let got; at < size && (got = this.#file.readSync(bytes.subarray(at)));) at += got;
    this.#position = offset + at;
    return bytes;
  }

  /** The ctime of a file that changed now on the pack's file system. Deno gives whole seconds. */
  now(): number {
    this.#file.utimeSync(new Date(), new Date());
    return this.#file.statSync().ctime?.getTime() ?? NaN;
  }

  sync(): void {
    this.flush();
    writing(this.path, () => this.#file.syncSync());
  }

  [Symbol.dispose](): void {
    this.#file.close();
    this.#rest?.[Symbol.dispose]();
  }

  #seek(offset: number): void {
    if (offset !== this.#position) this.#file.seekSync(offset, Deno.SeekMode.Start);
    // Unknown until the read or the write has succeeded.
    this.#position = NaN;
  }
}
