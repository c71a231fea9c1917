// Finds what a piece of code defines, by the look of its lines. No parser: a chunk is no whole file,
// and this runs over all indexed code. A repeat is bounded unless it runs once a line, so no input
// makes a pattern slow.
import { extensionOf } from "../extract/content_type.ts";

/** A name that a text defines, and the offset of the line that does. */
export interface Definition {
  name: string;
  at: number;
}

const r = String.raw;
const NAME = r`([A-Za-z_$][\w$]{0,99})`;
const INDENT = r`[ \t]*`;
const GENERICS = r`(?:<[^\n(){};]{0,120}>)?`;
/** A list of parameters, with one level of brackets inside it. */
const PARAMETERS = r`\([^(){};]{0,600}(?:\([^()]{0,200}\)[^(){};]{0,400}){0,8}\)`;
const NOT_A_STATEMENT =
  r`(?!(?:if|else|for|foreach|while|do|switch|case|try|catch|return|throw|new|await|yield|using|lock|with|assert|synchronized ?\(|function ?\()\b)`;

/** Any of the patterns, after an indent that is read once for them all. */
function indented(...patterns: string[]): string {
  return r`${INDENT}(?:${patterns.join("|")})`;
}

/** `class NAME`, `pub async fn NAME` and their kin, after up to five modifiers or annotations. */
function declared(keywords: string, modifiers = r`@?[a-z]{3,12}`): string {
  return r`${INDENT}(?:(?:${modifiers}) ){0,5}(?:${keywords}) ${NAME}`;
}

const ACCESS = "public|private|protected|internal|static|final|abstract|readonly";
/** `TYPE NAME(...) {`, as C and its descendants write a function. The type may be on the line above. */
const TYPED_FUNCTION =
  r`(?:\t\t?| {1,8})?(?=[\w@])${NOT_A_STATEMENT}(?=[^\n(;=]*\((?![^\n]*;\n))(?![A-Z_]{1,40}\()(?:[\w:<>,.?\[\]@]{1,80}[ *&]{1,4}){0,8}(?:\w{1,60}::){0,3}${NAME}${GENERICS} ?` +
  r`(?:${PARAMETERS}(?:\s{1,40}:|(?:\s{1,40}\w[\w ,.<>()]{0,160})?\s{0,40}(?:\{|=>))|\([^(){};]{0,600}$)`;

const SCRIPT = [
  declared(
    r`class|interface|enum|namespace|function ?\*?|type(?= \w+ ?[=<])`,
    "export|default|declare|abstract|async|const",
  ),
  r`(?:export )?(?:declare )?(?:const|let|var) ${NAME} ?[=:](?! require\()`,
  // A function that is assigned: to a variable, a field or a property.
  r`${INDENT}(?:[a-z]{3,9} ){0,3}(?:[\w$]{1,40}\.){0,3}#?${NAME}(?::[^=\n]{1,80})? ?[=:] (?:async )?(?:function\b|${GENERICS}${PARAMETERS}(?::[^=\n]{1,80})? =>(?= ?[{(]|\n| \w+[.(])|\w{1,40} =>)`,
  r`(?:module\.)?exports\.${NAME} =`,
  // A method. Its parameters hold no text, which tells it from a call with a callback.
  r`[ \t]{1,12}${NOT_A_STATEMENT}(?:(?:${ACCESS}|override|async|get|set) ){0,4}[*#]?${NAME}${GENERICS} ?\((?:(?:[^()'"\x60\n]|\([^()\n]{0,80}\)|= ?['"][^'"\n]{0,40}['"]){0,200}\)(?::[^\n;]{1,160})? ?\{|\n[^()]{0,600}\n[ \t]{0,12}\)(?::[^\n;]{1,160})? \{)`,
];
const C = [
  r` *#[ \t]*define[ \t]+${NAME}`,
  indented(
    r`(?:typedef |template ?<[^\n]{0,120}> )?(?:struct|union|enum class|enum|class) (?![^\n{:]*[;,)]\n)(?:[A-Z_]{4,40} (?=\w))?(?:\w{1,60}::){0,3}${NAME}(?= final| ?:[^:]|\s{0,8}\{)`,
    r`typedef [^\n(;]{1,120}\(\w{0,20} ?\* ?${NAME}\)`,
    r`typedef [^\n(;]{1,120}[ *]${NAME}[;,]`,
    r`using ${NAME} =`,
  ),
  r`\} ?${NAME}[;,]`,
  r`(?=\w[^\n=(]*=)(?:[\w:<>]{1,60}[ *]{1,4}){1,5}${NAME}(?:\[\w{0,40}\])? =`,
  TYPED_FUNCTION,
];
const JAVA = [
  declared("class|interface|@interface|enum|record struct|record|struct"),
  // A member with a modifier is no local variable, and a method of an interface has no body.
  r`${INDENT}(?!final )(?:${ACCESS}|const|default) (?:[\w<>,.?\[\]]{1,80} ){1,9}${NAME}${GENERICS}(?: ?[=;({]|\s{1,24}\{)`,
  r`(?: {2}| {4}|\t)(?=\w)${NOT_A_STATEMENT}(?:[\w<>,.?\[\]]{1,80} ){1,5}${NAME}${GENERICS}\(`,
  TYPED_FUNCTION,
];
const CONSTANT = r`${INDENT}([A-Z][A-Z\d_]{2,99})(?::[^=\n]{1,80})? =(?!=)`;

/** Each language's extensions, and its patterns. One starts at a line's start and captures the name. */
const LANGUAGES: readonly (readonly [extensions: string, patterns: readonly string[]])[] = [
  ["js jsx mjs cjs ts tsx mts cts vue svelte astro", SCRIPT],
  ["c h cc cpp cxx hh hpp hxx m mm cu", C],
  ["java cs dart groovy", JAVA],
  ["py pyi pyx", [
    declared("class|def|cdef class", "async"),
    r`${NAME}(?::[^=\n]{1,120})? =(?!=)`,
    CONSTANT,
  ]],
  ["go", [
    r`func (?:\([^)\n]{0,120}\) )?${NAME}`,
    r`(?:type|const|var) (?!_ )${NAME}`,
    // An entry of a `const (`, `var (` or `type (` group.
    r`\t([A-Z]\w{0,99})(?: {1,40}[\w.]{1,40})? {1,40}(?:=|struct \{|interface \{)`,
  ]],
  ["rs", [
    declared(
      r`fn|struct|enum|union|trait|type|macro_rules!|mod(?= \w+ \{)|(?:const|static mut|static)(?= \w+:)`,
      r`pub(?:\([\w :]{1,40}\))?|async|const|unsafe|extern(?: "\w+")?|default`,
    ),
  ]],
  ["rb rake cr", [
    r`${INDENT}(?:private |protected )?(?:class|module|def) (?:\w{1,60}(?:\.|::)){0,4}(\w{1,99}[?!=]?)`,
    CONSTANT,
  ]],
  ["php", [declared("class|interface|trait|enum|function|const", ACCESS)]],
  ["kt kts scala swift", [
    r`${INDENT}(?:@?[a-zA-Z]{3,20} ){0,5}(?:class|interface|object|trait|struct|enum|protocol|actor|typealias|type|def|func|fun)(?: <[^\n(]{1,80}>)? (?:[\w<>?]{1,60}\.)?${NAME}`,
    r`(?:${INDENT}(?:(?:${ACCESS}|const|lazy) ){1,4})?(?:val|var|let) ${NAME}`,
  ]],
  ["ex exs", [r`${INDENT}def(?:p|macrop?|module|protocol|guard)? (?:\w{1,60}\.){0,6}${NAME}`]],
  ["lua pl pm jl zig", [
    r`${INDENT}(?:[a-z]{3,8} ){0,2}(?:function|sub|fn|struct|macro) (?:\w{1,60}[.:]){0,3}${NAME}`,
    r`(?:pub )?const ${NAME} =(?! @import)`,
    r`(?:local )?(?:\w{1,60}\.){0,3}${NAME} = function`,
  ]],
  ["r", [r`([\w.]{1,99}) ?(?:<-|=) ?function`]],
  ["hs", [r`(?:data|newtype|type|class) ${NAME}`, r`${NAME}\s{1,8}::`]],
  ["sh bash zsh ps1", [r`${INDENT}function ([\w-]{1,99})`, r`${INDENT}([\w-]{1,99}) ?\(\)`]],
  ["proto graphql thrift", [declared("message|service|rpc|enum|type|input|interface|struct")]],
  ["sql", [
    r`(?:CREATE|create) (?:\w{2,12} ){0,2}(?:TABLE|VIEW|FUNCTION|PROCEDURE|TYPE|table|view|function|procedure|type) (?:IF NOT EXISTS |if not exists )?(?:\w{1,60}\.)?["\x60]?${NAME}`,
  ]],
];

const compiled = new Map<string, RegExp | undefined>();

function patternOf(path: string): RegExp | undefined {
  const extension = extensionOf(path);
  if (!compiled.has(extension)) {
    const patterns = LANGUAGES.find(([list]) => list.split(" ").includes(extension))?.[1];
    compiled.set(extension, patterns && new RegExp(r`\n(?:${patterns.join("|")})`, "g"));
  }
  return compiled.get(extension);
}

/** What `text`, a part of the file at `path`, defines. Nothing, in a language that is not known. */
export function definitionsIn(text: string, path: string): Definition[] {
  const pattern = patternOf(path);
  if (!pattern) return [];
  const found: Definition[] = [];
  const lines = `\n${text}`;
  for (let match; (match = pattern.exec(lines));) {
    found.push({ name: match.findLast((group) => group !== undefined)!, at: match.index });
    // A match may have looked at later lines, which can define something too.
    pattern.lastIndex = match.index + 1;
  }
  return found;
}
