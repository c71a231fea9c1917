// nDCG@10 of keyword search, by file, with the default settings:
//   deno task bench retrieval_quality FOLDER...
// A folder holds queries.jsonl ({id, text, kind?}), qrels.tsv (query id, document, grade), and either
// files/, a repository whose documents are named by path, or docs.jsonl ({id, title, text}).
// For a repository, Universal Ctags picks 100 symbols that are defined once, and each is searched.
import { basename, join, resolve } from "node:path";
import { statIfPresent } from "../lib/base/files.ts";
import { Consent } from "../lib/config/consent.ts";
import { loadWorkspace } from "../lib/config/workspace.ts";
import { search, type SearchResult } from "../lib/retrieval/mod.ts";
import { syncSources } from "../lib/retrieval/sync.ts";
import { makeWorkspace, timed } from "./support.ts";

type Search = (query: string) => Promise<SearchResult[]>;

const LANGUAGES = "C,C++,C#,Go,Java,JavaScript,PHP,Python,Ruby,Rust,TypeScript";
const DEFINING = /^(func|function|method|class|struct|interface|enum|type|typedef|macro)$/;

/** Every score of each kind of query, over all folders. */
const totals = new Map<string, number[]>();

function record(kind: string, score: number): void {
  totals.set(kind, [...totals.get(kind) ?? [], score]);
}

function mean(scores: readonly number[]): string {
  return (scores.reduce((a, b) => a + b, 0) / scores.length).toFixed(3);
}

function gain(grades: number[]): number {
  return grades.slice(0, 10).reduce((total, grade, i) => total + grade / Math.log2(i + 2), 0);
}

function linesOf(path: string): string[] {
  return Deno.readTextFileSync(path).trim().split("\n");
}

async function index(folder: string, cwd: string, isCode: boolean): Promise<Search> {
  const root = isCode ? join(folder, "files") : cwd;
  makeWorkspace(cwd, `[connectors.filesystem.all]\nroot = ${JSON.stringify(root)}`);
  for (const line of isCode ? [] : linesOf(join(folder, "docs.jsonl"))) {
    const { id, title, text } = JSON.parse(line);
    Deno.writeTextFileSync(join(cwd, `${id}.md`), `# ${title}\n\n${text}\n`);
  }
  const workspace = loadWorkspace({ cwd });
  const consent = new Consent(workspace, { trust: true });
  await syncSources(workspace, { consent });
  return (query) => search(workspace, { query, limit: 10 }, { consent });
}

async function judge(folder: string, find: Search, suffix: string): Promise<number[]> {
  const judgements = linesOf(join(folder, "qrels.tsv")).map((line) => line.split("\t"));
  const byQuery = Map.groupBy(judgements, ([id]) => id);
  const scores: number[] = [];
  for (const line of linesOf(join(folder, "queries.jsonl"))) {
    const { id, text, kind } = JSON.parse(line);
    const grades = new Map(byQuery.get(id)!.map(([, doc, grade]) => [doc + suffix, +grade!]));
    const results = await find(text);
    const score = gain(results.map(({ source_id }) => grades.get(source_id) ?? 0)) /
      gain([...grades.values()].sort((a, b) => b - a));
    scores.push(score);
    if (results.length === 0) console.log(`  ${id} found nothing`);
    for (const label of kind ? ["all kinds", kind] : []) record(label, score);
  }
  return scores;
}

/** For each symbol, 1 if its defining line is in the top hit. */
async function findSymbols(root: string, find: Search): Promise<number[]> {
  const ctags = ["ctags", "-R", "--output-format=json", "--fields=+nK", `--languages=${LANGUAGES}`];
  const { stdout } = await timed([...ctags, "--exclude=dist", "-f", "-", "."], root);
  const tags: { name: string; path: string; line: number; kind: string }[] = stdout.trim()
    .split("\n").map((line) => JSON.parse(line));
  // To Ctags, a Python method is a member.
  const once = [...Map.groupBy(tags, ({ name }) => name).values()]
    .flatMap((same) => same.length === 1 ? same : [])
    .filter(({ kind, path }) => DEFINING.test(kind) || (kind === "member" && path.endsWith(".py")))
    .filter(({ name }) => /^(?!__anon|Anonymous|anonymous)\w+$/.test(name));
  const hits: number[] = [];
  for (let i = 0; i < Math.min(100, once.length); i++) {
    const { name, path, line } = once[Math.floor(i * Math.max(1, once.length / 100))]!;
    const [top] = await find(name);
    hits.push(Number(top?.source_id === path && top.start_line <= line && line <= top.end_line));
    if (!hits.at(-1)) console.log(`  missed ${name} at ${path}:${line}`);
    record("symbols", hits.at(-1)!);
  }
  return hits;
}

for (const folder of Deno.args.map((path) => resolve(path))) {
  const scratch = Deno.makeTempDirSync();
  try {
    const isCode = statIfPresent(join(folder, "files")) !== undefined;
    const find = await index(folder, scratch, isCode);
    const scores = await judge(folder, find, isCode ? "" : ".md");
    const symbols = isCode ? ["symbols", mean(await findSymbols(join(folder, "files"), find))] : [];
    console.log(basename(folder), mean(scores), ...symbols);
  } finally {
    Deno.removeSync(scratch, { recursive: true });
  }
}
for (const [kind, scores] of totals) console.log(`${kind}: ${mean(scores)} of ${scores.length}`);
