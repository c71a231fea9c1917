// How long the console's pages take to open, from the start of the navigation in a fresh tab to the
// frame after their content is in the page, and how smoothly a large change scrolls.
import { pathToFileURL } from "node:url";
import { findLocations } from "../lib/config/locations.ts";
import { loadWorkspace } from "../lib/config/workspace.ts";
import { openJournal } from "../lib/journal/open.ts";
import { entryOf, stateOf } from "../lib/journal/rows.ts";
import { fixer, OUTSIDE, outside } from "../tests/changes/support.ts";
import { launchBrowser } from "../tests/console/browser.ts";
import { openConsole, patchProject } from "../tests/console/support.ts";
import { agentProject, call, locationsOf, together } from "../tests/support/agents.ts";
import { CTX, median, timed } from "./support.ts";

type Project = ReturnType<typeof agentProject>;

/** Stores `count` more runs like the run `id`. */
async function copyRun(project: Project, id: string, count: number): Promise<void> {
  await using journal = await openJournal(loadWorkspace(findLocations(locationsOf(project))));
  const state = stateOf(await journal.read(id));
  const store = async (id: string) => {
    await using lease = (await journal.own(id))!;
    await lease.append({ runs: [entryOf({ ...state, id }, state.events)] });
  };
  for (let left = count; left > 0; left -= 100) {
    await Promise.all(
      Array.from({ length: Math.min(left, 100) }, () => store(crypto.randomUUID())),
    );
  }
}

const paintedOf = (selector: string) =>
  `globalThis.painted = new Promise((resolve) => {
  new MutationObserver((_, observer) => {
    if (!document.querySelector(${JSON.stringify(selector)})) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
  }).observe(document, { childList: true, subtree: true, attributes: true });
});`;

/** Scrolls 200 pixels a frame for 300 frames, and gives the time between frames. */
const SCROLL = `(async () => {
  const times = [];
  while (times.length <= 300) times.push(await new Promise(requestAnimationFrame)), scrollBy(0, 200);
  return times.slice(1).map((time, at) => time - times[at]).sort((a, b) => a - b);
})()`;

export async function benchConsole(_root: string, rounds: number): Promise<void> {
  await using browser = await launchBrowser();
  console.log(
    `Chromium ${browser.version}\n\n| Page | Median ms | Worst ms |\n| --- | --- | --- |`,
  );
  /** `path` is a file's URL, or a view of a new server, so that nothing in it is warm. */
  const measure = async (
    name: string,
    project: Project,
    path: string,
    selector: string,
    then = "",
  ) => {
    const times = [];
    let last;
    for (let round = 1; round <= rounds; round++) {
      const web = path.startsWith("file:") ? undefined : await openConsole(project);
      const { page } = await browser.tab();
      const remember = web ? `localStorage.setItem("ctx-console-token", "${web.token}");` : "";
      await page.addInitScript(paintedOf(selector) + remember);
      await page.goto(web ? `${web.origin}/#/${path}` : path);
      times.push(Number(await page.evaluate("painted")));
      if (then && round === rounds) last = await page.evaluate(then);
      await page.close();
      web?.process.kill("SIGTERM");
      await web?.process.done;
    }
    console.log(`| ${name} | ${median(times).toFixed(0)} | ${Math.max(...times).toFixed(0)} |`);
    return last;
  };

  using many = patchProject();
  many.write({ "floor.html": "<p>One line</p>" });
  await measure("A one-line HTML file", many, pathToFileURL(many.path("floor.html")).href, "p");
  const paused = await many.go([], { code: 3 });
  await copyRun(many, (await many.go(["--approve", "workspace.patch"])).id, 8999);
  await copyRun(many, paused.id, 999);
  await measure("The list of 10,000 runs, 1,000 paused", many, "runs", ".run-line");
  await measure("A search that reads them all", many, "runs?q=absent", ".blank");
  await measure("Their approvals", many, "approvals", ".pending");

  // Each turn is ten events: the request, the response, and four reads of 2 KB with their results.
  const turn = {
    ...together(...Array(4).fill(call("workspace.read", { path: "notes.txt" }))),
    text: "I will read the notes again before I answer.",
  };
  using long = agentProject({
    reader: {
      tools: ["workspace.read"],
      execution: { max_turns: 600 },
      turns: [...Array(500).fill(turn), "Done."],
    },
  }, { files: { "notes.txt": "A line of notes about the project, of no import.\n".repeat(42) } });
  const { id } = await long.go();
  await long.ok(["agent", "report", id, "--output", "run.html"]);
  await measure("A run of 5,000 events", long, `runs/${id}`, "[role=treeitem]");
  await measure("Its report", long, pathToFileURL(long.path("run.html")).href, "[role=treeitem]");

  const lines = (n: number) => Array.from({ length: 200 }, (_, at) => `const v${at} = ${n};\n`);
  const files = Array.from(
    { length: 500 },
    (_, n) => [`src/${n % 20}/f${n}.js`, lines(n).join("")],
  );
  using large = fixer(
    [outside("sed -i '/0 = /s/const/let/' src/*/*.js")],
    Object.fromEntries(files),
  );
  const run = `runs/${(await large.stage(OUTSIDE)).id}`;
  const frames = await measure("A change of 500 files, 10,000 hunks", large, run, ".line", SCROLL);
  console.log(
    `\nScrolling that change: a frame takes ${median(frames).toFixed(0)} ms, ` +
      `and ${frames[Math.floor(frames.length * 0.95)].toFixed(0)} ms at the 95th percentile.`,
  );

  await copyRun(many, paused.id, 9000);
  const cpu = [];
  while (cpu.length < rounds) {
    cpu.push((await timed([CTX, "agent", "approvals"], many.root, many.env)).cpu);
  }
  console.log(
    `\`ctx agent approvals\` with 10,000 paused runs: ${median(cpu).toFixed(0)} ms of CPU.\n`,
  );
}
