// A pack that outlives its run must not hold a configured secret. Each is swapped for a stand-in of its
// own length, so that every file keeps its place. Without the secret, a file's hash no longer fits.
import { latin1fromString, latin1toString } from "@exodus/bytes/single-byte.js";
import { fingerprint, sha256Hex } from "../base/hash.ts";
import type { SecretForm } from "../base/secrets.ts";
import { holdsSecret, spellingsOf } from "../journal/blobs.ts";
import { Pack, type Slot } from "./pack.ts";

type Swap = readonly [from: string, to: string];

const bytewise = (bytes: Uint8Array) => latin1toString(bytes as Uint8Array<ArrayBuffer>);

/** `bytes` themselves if there is nothing to swap. */
function swapped(bytes: Uint8Array, swaps: readonly Swap[]): Uint8Array {
  const text = swaps.length ? bytewise(bytes) : "";
  const made = swaps.reduce((rest, [from, to]) => rest.replaceAll(from, () => to), text);
  return made === text ? bytes : latin1fromString(made);
}

/** Tells apart the sets of secrets that a pack may mask. */
export function maskKey(secrets: readonly SecretForm[]): string {
  return fingerprint(secrets.map(({ text }) => text));
}

export class MaskedPack extends Pack {
  readonly key: string;
  readonly #hide: Swap[];
  readonly #show: Swap[];
  /** Where the files lie that were seen to hold a secret. */
  readonly #masked = new Set<number>();

  constructor(path: string, end: number, readonly secrets: readonly SecretForm[]) {
    super(path, end);
    this.key = maskKey(secrets);
    this.#hide = [...spellingsOf(secrets).values()].flat().map((secret) => {
      const noise = bytewise(Uint8Array.fromHex(sha256Hex(secret)));
      return [bytewise(secret), "".padEnd(secret.length, noise)];
    });
    this.#show = this.#hide.map(([secret, mask]) => [mask, secret] as const).reverse();
  }

  holdsSecret(slot: Slot): boolean {
    if (slot.offset < this.end) return this.#masked.has(slot.offset);
    return holdsSecret(this.read(slot), this.secrets);
  }

  override write(slot: Slot, bytes: Uint8Array): void {
    super.write(slot, this.#swap(slot, bytes, this.#hide));
  }

  override read(slot: Slot): Uint8Array {
    return this.#swap(slot, super.read(slot), this.#show);
  }

  #swap({ offset }: Slot, bytes: Uint8Array, swaps: readonly Swap[]): Uint8Array {
    const made = swapped(bytes, swaps);
    if (made !== bytes) this.#masked.add(offset);
    return made;
  }
}
