/** The bytes of some characters in a legacy encoding. One that the encoding lacks has no entry. */
export type Alphabet = Map<string, Uint8Array>;

const MULTI_BYTE = ["big5", "euc-jp", "euc-kr", "gb18030", "gbk", "iso-2022-jp", "shift_jis"];

/**
 * The alphabet that it takes to write `text` in the encoding `label`; undefined for Unicode. The
 * supervisor makes it, since a Worker is one bundle and would load the tables at every start.
 */
export async function alphabetFor(text: string, label = "utf-8"): Promise<Alphabet | undefined> {
  const { encoding } = new TextDecoder(label);
  if (encoding.startsWith("utf-")) return;
  const encode = MULTI_BYTE.includes(encoding)
    ? (await import("@exodus/bytes/multi-byte.js")).createMultibyteEncoder(encoding)
    : (await import("@exodus/bytes/single-byte.js")).createSinglebyteEncoder(encoding);
  const alphabet: Alphabet = new Map();
  for (const character of new Set(`\r\n${text}`)) {
    try {
      alphabet.set(character, Uint8Array.from(encode(character)));
    } catch {
      // The edit is refused only if it has to write this character.
    }
  }
  return alphabet;
}
