// Export and import of runs on either side of the limit of 256 MiB. With BENCH_JOURNAL_URL,
// each is also imported into PostgreSQL, and exported from there.
import { join } from "node:path";
import { call, makeSite } from "./site.ts";
import { DATABASE, newWorkspaceId, printHead, printRow, summary, writeFiles } from "./support.ts";

const MEGABYTE = `${"Some ordinary text. ".repeat(5).slice(1)}\n`.repeat(10_000);

/** The turns of a run whose file would take about this many megabytes. */
const RUNS = {
  "tool results": (megabytes: number) =>
    Array(Math.round(megabytes / 4)).fill(call("workspace.read", { path: "page.txt" }, 64)),
  // A version of 47 MB takes 63 in base64, and the first patch stores two.
  "file versions": (megabytes: number) =>
    Array.from(
      { length: Math.floor(megabytes / 63) - 1 },
      (_, n) =>
        call("workspace.patch", {
          path: "big.txt",
          old_text: `step ${n}`,
          new_text: `step ${n + 1}`,
        }),
    ),
};

export async function benchTransfer(scratch: string): Promise<void> {
  printHead("A run of", "Export", "Import");
  for (const [kind, turns] of Object.entries(RUNS)) {
    for (const megabytes of [255, 320]) {
      const folder = Deno.makeTempDirSync({ dir: scratch });
      const site = makeSite(folder, { a: turns(megabytes) }, newWorkspaceId());
      writeFiles(site.root, {
        "big.txt": `${MEGABYTE.repeat(47)}step 0\n`,
        "page.txt": MEGABYTE.slice(0, 59_000),
      });
      const { id } = JSON.parse(
        (await site.sh("ctx agent run a Go. --approve workspace_write --json")).stdout,
      );
      const command = `ctx agent export ${id} -o run.json`;
      if (megabytes > 256) {
        const refused = await site.sh(`${command} 2>&1 | grep "the limit"`);
        printRow(`${megabytes} MB of ${kind}`, `refused: ${summary([refused])}`, "");
      } else {
        const exported = await site.sh(command);
        const imported = await site.sh(
          "export CTX_STATE_DIR=$PWD/../other; ctx agent import run.json",
        );
        const size = Math.round(Deno.statSync(join(site.root, "run.json")).size / 1e6);
        printRow(`${size} MB of ${kind}`, summary([exported]), summary([imported]));
        if (DATABASE) {
          const shared = `export CTX_JOURNAL_URL='${DATABASE}';`;
          const arrived = await site.sh(`${shared} ctx agent import run.json`);
          const left = await site.sh(`${shared} ${command}`);
          printRow("The same in PostgreSQL", summary([left]), summary([arrived]));
        }
      }
      Deno.removeSync(folder, { recursive: true });
    }
  }
}
