import { count } from "../../base/text.ts";
import { searchGaps, searchIndex } from "../../host/index/search.ts";
import type { Explanation, Passage, SearchMode, SearchResult } from "../../retrieval/types.ts";
import type { Invocation } from "../invocation.ts";
import {
  bold,
  cyan,
  dim,
  join,
  note,
  print,
  printJson,
  type Text,
  warn,
  yellow,
} from "../terminal.ts";

function highlighted({ snippet, highlights }: Passage): Text {
  const edges = [0, ...highlights.flat(), snippet.length];
  const pieces = edges.slice(1).map((end, i) => snippet.slice(edges[i], end));
  return join(pieces.map((piece, i) => i % 2 ? bold(yellow(piece)) : piece));
}

const DEFINED = { name: "defines ", word: "in a defined name " };

function explanation(score: number, how: Explanation): string[] {
  const n = (value: number) => value.toFixed(3);
  const terms = how.terms
    .map(({ term, score, defined }) => `${defined ? DEFINED[defined] : ""}"${term}" ${n(score)}`);
  const match = (1 - how.alpha) * how.keyword_score + how.alpha * how.vector_score;
  return [
    `${n(score)} = ((match ${n(match)} + rest of file ${n(how.support)}) × ` +
    `${how.role} ${n(how.role_factor)} × name ${n(how.name_factor)} + ` +
    `definition ${n(how.definition)}) / ${n(how.scale)}`,
    `match = ${n(1 - how.alpha)} × keyword ${n(how.keyword_score)} + ` +
    `${n(how.alpha)} × vector ${n(how.vector_score)}`,
    ...how.bm25 === null ? [] : [`BM25 ${n(how.bm25)} = ${terms.join(" + ")}`],
    ...how.cosine === null ? [] : [`cosine ${n(how.cosine)}`],
  ];
}

function printResult(result: SearchResult, index: number): void {
  const { id, score, title, source, source_id, start_line, end_line, stale, explain } = result;
  if (index > 0) print();
  const lines = start_line === end_line ? start_line : `${start_line}-${end_line}`;
  const heading = source_id.endsWith(title) ? [] : ["  ", bold(title)];
  const mark = stale ? yellow("  (stale)") : "";
  print(`${index + 1}. `, cyan(`${source_id}:${lines}`), ...heading, mark);
  for (const passage of [result, ...result.other_passages ?? []]) {
    print("   ", cyan(`${passage.line}: `), highlighted(passage));
  }
  print(dim(`   ${score.toFixed(2)}  ${source}  ${result.updated_at.slice(0, 10)}  ${id}`));
  for (const line of explain ? explanation(score, explain) : []) print(dim(`   ${line}`));
}

/** `ctx search`. */
export async function searchCommand(call: Invocation): Promise<void> {
  const sources = call.list("source");
  const request = {
    query: call.args.join(" "),
    mode: call.text("mode") as SearchMode | undefined,
    sources: sources.length ? sources : undefined,
    since: call.text("since"),
    limit: call.number("limit"),
    explain: call.has("explain"),
  };
  const results = await searchIndex(call.host, request);
  const { warning, unembedded } = searchGaps(call.host, request);
  if (unembedded) {
    warn(`no vector yet for ${count(unembedded, "chunk")}; run \`ctx embed pending\``);
  }
  if (call.json) return printJson({ results, warning });
  if (warning) warn(warning);
  results.forEach(printResult);
  if (results.length === 0) note("No results.");
  if (results.some(({ stale }) => stale)) {
    note("\nStale files have changed or vanished since they were indexed; run `ctx sync`.");
  }
}
