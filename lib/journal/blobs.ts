// The form in which bytes are stored: a line of JSON that lists where secrets were cut out, then
// the rest. The secrets are put back from the environment, and the hash proves the result.
import { withBlobHeader } from "../base/blob_bytes.ts";
import { CtxError } from "../base/errors.ts";
import { digest, sha256Hex } from "../base/hash.ts";
import type { SecretForm } from "../base/secrets.ts";
import { joinBytes, utf8 } from "../base/text.ts";

/** Where in the stored bytes a secret belongs, its variable, and which of its spellings it was. */
type Hole = [offset: number, name: string, spelling: number];

/** A character for each byte, so that the engine's own search can be used. */
const bytewise = (bytes: Uint8Array) => new TextDecoder("latin1").decode(bytes);

function utf16(text: string, littleEndian: boolean): Uint8Array {
  const view = new DataView(new ArrayBuffer(text.length * 2));
  for (let at = 0; at < text.length; at++) {
    view.setUint16(at * 2, text.charCodeAt(at), littleEndian);
  }
  return new Uint8Array(view.buffer);
}

/** The ways in which files hold each secret, by variable. Stored holes rely on this order. */
export function spellingsOf(secrets: readonly SecretForm[]): Map<string, Uint8Array[]> {
  return new Map(
    Map.groupBy(secrets, ({ name }) => name).entries().map(([name, forms]) => [
      name,
      forms.flatMap(({ text }) => [utf8(text), utf16(text, true), utf16(text, false)]),
    ]),
  );
}

/** How much of a blob is searched at a time, so that it is never held as text. */
const SEARCHED_BYTES = 65_536;

/** Each place at which `bytes` hold a secret. Some may overlap, or come twice. */
function secretsIn(bytes: Uint8Array, secrets: readonly SecretForm[]) {
  const sought = [...spellingsOf(secrets)].flatMap(([name, spellings]) =>
    spellings.map((spelled, spelling) => ({ name, spelling, text: bytewise(spelled) }))
  );
  const overlap = Math.max(0, ...sought.map(({ text }) => text.length));
  const found: { at: number; length: number; name: string; spelling: number }[] = [];
  for (let from = 0; overlap && from < bytes.length; from += SEARCHED_BYTES) {
    const part = bytewise(bytes.subarray(from, from + SEARCHED_BYTES + overlap));
    // Two of three spellings are UTF-16, whose zeros plain text lacks.
    const hasZero = part.includes("\0");
    for (const { text, ...secret } of sought) {
      if (!hasZero && text.includes("\0")) continue;
      for (let at = part.indexOf(text); at >= 0; at = part.indexOf(text, at + 1)) {
        found.push({ ...secret, at: from + at, length: text.length });
      }
    }
  }
  return found;
}

export function holdsSecret(bytes: Uint8Array, secrets: readonly SecretForm[]): boolean {
  return secretsIn(bytes, secrets).length > 0;
}

/** `bytes` as they are stored. */
export function seal(bytes: Uint8Array, secrets: readonly SecretForm[]): Uint8Array {
  const found = secretsIn(bytes, secrets);
  if (found.length === 0) return withBlobHeader(bytes);
  const holes: Hole[] = [];
  const kept: Uint8Array[] = [];
  let [from, size] = [0, 0];
  for (
    const { at, length, name, spelling } of found.sort((a, b) => a.at - b.at || b.length - a.length)
  ) {
    if (at < from) continue;
    kept.push(bytes.subarray(from, at));
    holes.push([size += at - from, name, spelling]);
    from = at + length;
  }
  return joinBytes([utf8(`${JSON.stringify(holes)}\n`), ...kept, bytes.subarray(from)]);
}

function filled(sealed: Uint8Array, fill: (name: string, spelling: number) => Uint8Array) {
  const end = sealed.indexOf(10);
  const holes: Hole[] = JSON.parse(new TextDecoder().decode(sealed.subarray(0, end)));
  const rest = sealed.subarray(end + 1);
  if (holes.length === 0) return rest;
  const parts = holes.flatMap(([offset, name, spelling], index) => [
    rest.subarray(holes[index - 1]?.[0] ?? 0, offset),
    fill(name, spelling),
  ]);
  return joinBytes([...parts, rest.subarray(holes.at(-1)![0])]);
}

/** A stored blob for a person to read, with a mark in each secret's place. */
export function redactedBytes(sealed: Uint8Array): Uint8Array {
  return filled(sealed, (name, spelling) => {
    const mark = `[redacted:${name}]`;
    return spelling % 3 === 0 ? utf8(mark) : utf16(mark, spelling % 3 === 1);
  });
}

/** Exactly the bytes that `hash` names. Throws if a secret in them is unset, or has changed. */
export async function unseal(
  hash: string,
  sealed: Uint8Array,
  secrets: readonly SecretForm[],
): Promise<Uint8Array> {
  const spellings = spellingsOf(secrets);
  const needed = new Set<string>();
  const bytes = filled(sealed, (name, spelling) => {
    needed.add(name);
    return spellings.get(name)?.[spelling] ?? new Uint8Array();
  });
  if (await digest(bytes) === hash) return bytes;
  if (needed.size === 0) throw new CtxError("damaged_run", `the blob ${hash} is damaged`);
  const names = [...needed].join(" and ");
  throw new CtxError("missing_secret", `a file held the value of ${names}, which is never stored`, {
    hint: `set ${names} to the value that it had during the run, and try again`,
  });
}

/** Whether a blob from outside has the right form and, unless secrets are cut out of it, hash. */
export function couldBe(hash: string, sealed: Uint8Array): boolean {
  let isWhole = true;
  try {
    const bytes = filled(sealed, () => (isWhole = false, new Uint8Array()));
    return !isWhole || sha256Hex(bytes) === hash;
  } catch {
    return false;
  }
}
