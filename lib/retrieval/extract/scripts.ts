// Superscripts and subscripts in plain text, where 10⁶ must not become 106. A format gives them in
// pieces (two runs, "1" and "2", are one exponent), so each piece is marked first and the marks are
// spelled out once the line is whole. The marks are noncharacters, which no document holds.

/** Marks `text` as a superscript. */
export function raised(text: string): string {
  return `\ufdd0${text}\ufdd1`;
}

/** Marks `text` as a subscript. */
function lowered(text: string): string {
  return `\ufdd2${text}\ufdd3`;
}

/** Marks `text` by the value of Office's `vertAlign` or of CSS's `vertical-align`. */
export function aligned(text: string, alignment: string | undefined): string {
  if (alignment?.startsWith("super")) return raised(text);
  return alignment?.startsWith("sub") ? lowered(text) : text;
}

/** `text` as one operand: in parentheses, unless it is a single name or number. */
export function operand(text: string): string {
  return /^([-−+]?[\p{L}\p{N}.,]*|\S|\([^()]*\))$/u.test(text) ? text : `(${text})`;
}

const MARKS = /[\ufdd0-\ufdd3]/g;
const INNERMOST = /([\ufdd0\ufdd2])([^\ufdd0-\ufdd3]*)[\ufdd1\ufdd3]/g;
/** What is raised for its looks alone: an ordinal's ending, a [1], a ™. */
const ORNAMENT = /^(\[.*\]|[^\p{L}\p{N}+−-]*)$/su;
const ORDINAL = /^(st|nd|rd|th|er|re|ème)$/;

function spell(_: string, mark: string, script: string, at: number, line: string): string {
  const afterDigit = /\d/.test(line[at - 1] ?? "");
  const words = script.trim();
  // H₂O is searched for as H2O, but 101₂ is not 1012.
  const isPlain = mark === "\ufdd2" ? !afterDigit : afterDigit && ORDINAL.test(words);
  if (isPlain || ORNAMENT.test(words)) return script;
  // Without the parentheses, the x of 10⁶x would join the exponent.
  const runsOn = !/\s$/.test(script) && /[\p{L}\p{N}]/u.test(line[at + script.length + 2] ?? "");
  const spelled = (mark === "\ufdd2" ? "_" : "^") + (runsOn ? `(${words})` : operand(words));
  return script.replace(words, () => spelled);
}

/** Spells out what {@link raised} and {@link lowered} marked: `10^6`, `x^(n+1)`, `101_2`. */
export function spellScripts(text: string): string {
  for (let depth = 0; depth < 4 && text.search(MARKS) >= 0; depth++) {
    text = text.replace(/\ufdd1( ?)\ufdd0|\ufdd3( ?)\ufdd2/g, "$1$2");
    if (depth === 0) text = text.replace(/\ufdd1\ufdd0|\ufdd3\ufdd2/g, "");
    text = text.replace(INNERMOST, spell);
  }
  return text.replace(MARKS, "");
}
