// Which words of a query are names from code.
import { STOP_WORDS } from "../keyword/stop_words.ts";
import { isKnownExtension } from "./roles.ts";

/** A name that no one would take for an English word. */
const CODE_LIKE = /[a-z\d]_+[a-z\d]|^_/i;
const HUMPED = /[a-z\d][A-Z]/;
/** Words that ask for a definition and say nothing of which. */
const ASKING =
  /^(class|def|fn|func|function|method|struct|interface|enum|trait|type|macro|const|constant|define|defined|defines|definition|declared|implemented|implementation)$/i;
const QUALIFIED = /^(?:[\w$]+(?:\.|::|#|->))*([A-Za-z_$][\w$]*)(?:\(\))?$/;

function isCodeLike(word: string): boolean {
  return CODE_LIKE.test(word) || HUMPED.test(word);
}

/** The names in `text` that are written as code: `snake_case`, `camelCase`, `call(` or in backticks. */
export function namesIn(text: string): string[] {
  return [...text.matchAll(/\b[A-Za-z_]\w*/g)]
    .filter(({ 0: word, index }) =>
      isCodeLike(word) || text[index + word.length] === "(" || text[index - 1] === "`"
    )
    .map(([word]) => word);
}

/** The name that a query is all about: `parse`, `Parser.parse()` or `where is parse_args defined?`. */
export function symbolOf(query: string): string | undefined {
  const pieces = query.split(/[\s`?]+/, 12).filter(Boolean);
  const [piece, ...others] = pieces.length === 1
    ? pieces
    : pieces.filter((word) => !ASKING.test(word) && !STOP_WORDS.has(word.toLowerCase()));
  const name = piece && others.length === 0 ? QUALIFIED.exec(piece)?.[1] : undefined;
  if (!name || (piece!.endsWith(`.${name}`) && isKnownExtension(name))) return;
  // "How do I install?" is about a topic, even where a function has that name.
  const isMeant = pieces.length === 1 || name !== piece || isCodeLike(name) ||
    query.includes("`") || pieces.some((word) => ASKING.test(word));
  return isMeant ? name : undefined;
}
