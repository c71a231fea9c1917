// RE2's expressions, which take time in proportion to the text, whatever the pattern.
import { RE2JS } from "re2js";
import { CtxError, messageOf } from "../../base/errors.ts";
import { type Finder, lineEnd } from "./find_lines.ts";

function compiled(pattern: string, ignoreCase: boolean): RE2JS {
  try {
    return RE2JS.compile(pattern, RE2JS.MULTILINE | (ignoreCase ? RE2JS.CASE_INSENSITIVE : 0));
  } catch (error) {
    throw new CtxError("invalid_value", `query is no regular expression: ${messageOf(error)}`, {
      hint:
        "the syntax is RE2's, with no lookaround or backreference; for plain text, leave regex out",
    });
  }
}

/** As in grep, a match stays within a line, unless the pattern `spans` by naming a line end. */
export function regexFinder(pattern: string, ignoreCase: boolean, spans: boolean): Finder {
  const expression = compiled(pattern, ignoreCase);
  return (text) => {
    if (!expression.test(text)) return () => undefined;
    const matcher = expression.matcher(text);
    if (spans) {
      return (from) =>
        from <= text.length && matcher.find(from) ? [matcher.start(), matcher.end()] : undefined;
    }
    return (from) => {
      for (let end; from < text.length; from = end + 1) {
        const line = text.slice(from, end = lineEnd(text, from));
        if (!expression.test(line)) continue;
        matcher.resetMatcherInput(line).find();
        return [from + matcher.start(), from + matcher.end()];
      }
    };
  };
}
