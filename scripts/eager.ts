// Deno caches the code that V8 compiles as it loads a module, and V8 leaves each function for its
// first call, so every start would compile them all anew. It does compile a function in parentheses
// at once, so this puts those that commands run into parentheses. Methods have no such form.
import ts from "typescript";

/** The comment that the bundler puts before each module, for those that are mostly run if loaded. */
const MOSTLY_RUN =
  /^\/\/ (lib\/|.*\/(zod|smol-toml|path-browserify|arg|@cfworker|@noble|eventsource-parser)\/)/;
const LABEL = /^\/\/ \S+\.[cm]?[jt]s$/gm;

/** The text of `node`, with each function expression in it in parentheses. */
function parenthesized(node: ts.Node, text: string): string {
  let [result, at] = ["", node.pos];
  node.forEachChild((child) => {
    result += text.slice(at, child.pos) + parenthesized(child, text);
    at = child.end;
  });
  result += text.slice(at, node.end);
  return ts.isArrowFunction(node) || ts.isFunctionExpression(node) ? `(${result})` : result;
}

/** A chunk, as the bundler wrote it, that does the same with its functions compiled at once. */
export function eager(chunk: string): string {
  if (!chunk.match(LABEL)?.some((label) => MOSTLY_RUN.test(label))) return chunk;
  const { statements } = ts.createSourceFile("chunk.js", chunk, ts.ScriptTarget.Latest);
  const [hoisted, rest]: [string[], string[]] = [[], []];
  let label = "";
  for (const statement of statements) {
    const text = chunk.slice(statement.pos, statement.end);
    const comments = ts.getLeadingCommentRanges(text, 0) ?? [];
    label = text.slice(0, comments.at(-1)?.end ?? 0).match(LABEL)?.at(-1) ?? label;
    if (!MOSTLY_RUN.test(label)) rest.push(text);
    else if (ts.isFunctionDeclaration(statement)) {
      hoisted.push(`var ${statement.name!.text} = (${parenthesized(statement, chunk)});`);
    } else rest.push(parenthesized(statement, chunk));
  }
  // What is left is the licence comments.
  return [...hoisted, ...rest, chunk.slice(statements.end)].join("\n");
}
