// A semantic query as a whole process, with the sidecar and from SQLite alone.
//   deno task bench retrieval_vectors [--vectors 100000] [--queries 40] [--uniform]
// The vectors are synthetic: 1,000 topics around a common direction, as a model's are, or with
// --uniform spread evenly over the sphere, where neighbours are hardest to tell apart.
import { join } from "node:path";
import arg from "arg";
import { Consent } from "../lib/config/consent.ts";
import { loadWorkspace } from "../lib/config/workspace.ts";
import { syncSources } from "../lib/retrieval/sync.ts";
import { random } from "../tests/support/random.ts";
import { CTX, makeWorkspace, type Run, summary, timed } from "./support.ts";

const flags = arg({ "--vectors": Number, "--queries": Number, "--uniform": Boolean }, {
  argv: Deno.args,
});
const { "--vectors": count = 100_000, "--queries": queries = 40 } = flags;
const DIMS = 384;

function gaussian(seed: number): number[] {
  // Scrambled, because the generator's streams for neighbouring seeds resemble each other.
  const { next } = random(
    Math.imul(seed ^ seed >>> 7, 0x9e3779b1) ^ Math.imul(seed, seed + 1) >>> 3,
  );
  const draw = () => Math.sqrt(-2 * Math.log(1 - next())) * Math.cos(2 * Math.PI * next());
  return Array.from({ length: DIMS }, draw);
}

const centres = Array.from({ length: 1001 }, (_, i) => gaussian(1e8 + i));

function vectorOf(text: string): number[] {
  const n = Number(text.split(" ")[1]);
  if (flags["--uniform"]) return gaussian(n);
  const [common, topic] = [centres[1000]!, centres[n % 1000]!];
  return gaussian(n).map((own, d) => common[d]! + (topic[d]! + own) * (1.3 - d / DIMS));
}

await using server = Deno.serve(
  { hostname: "127.0.0.1", port: 0, onListen() {} },
  async (request) => {
    const { input } = await request.json();
    return Response.json({ embeddings: input.map(vectorOf) });
  },
);
const cwd = Deno.makeTempDirSync();
try {
  const url = `http://127.0.0.1:${server.addr.port}`;
  makeWorkspace(
    cwd,
    `[embedding]\nprovider = "ollama"\nmodel = "m"\nurl = "${url}"\nbatch_size = 1000`,
  );
  const workspace = loadWorkspace({ cwd });
  const scan = () =>
    Array.from({ length: count }, (_, n) => ({ source_id: `${n}`, body: `item ${n}` }));
  await syncSources(workspace, {
    consent: new Consent(workspace),
    connectors: { items: { scan } },
  });
  await timed([CTX, "embed", "pending"], cwd);
  console.log(
    `build the sidecar: ${summary([await timed([CTX, "vector-index", "rebuild"], cwd)])}`,
  );

  const [sidecar, aside] = [`${workspace.indexPath}.vectors`, join(cwd, "aside")];
  const [fast, exact]: [Run[], Run[]] = [[], []];
  for (let i = 0; i < queries; i++) {
    const command = [
      CTX,
      "search",
      `query ${count + i}`,
      "--mode=semantic",
      "--limit=10",
      "--json",
    ];
    fast.push(await timed(command, cwd));
    Deno.renameSync(sidecar, aside);
    exact.push(await timed(command, cwd));
    Deno.renameSync(aside, sidecar);
  }
  const ids = (run: Run) =>
    new Set(JSON.parse(run.stdout).results.map(({ id }: { id: string }) => id));
  const shared = fast.reduce((sum, run, i) => sum + ids(run).intersection(ids(exact[i]!)).size, 0);
  console.log(
    `with the sidecar (${(Deno.statSync(sidecar).size / 1e6).toFixed(1)} MB): ${summary(fast)}`,
  );
  console.log(`from SQLite alone: ${summary(exact)}`);
  console.log(`recall at 10: ${(shared / queries / 10).toFixed(3)}`);
} finally {
  Deno.removeSync(cwd, { recursive: true });
}
