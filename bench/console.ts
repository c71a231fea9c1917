// How long the console's pages take to open, from the start of the navigation in a fresh tab to the
// frame after their content is in the page, and how smoothly a large change scrolls.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { findLocations } from "../lib/config/locations.ts";
import { loadWorkspace } from "../lib/config/workspace.ts";
import { openJournal } from "../lib/journal/open.ts";
import { entryOf, stateOf } from "../lib/journal/rows.ts";
import { launchBrowser } from "../tests/console/browser.ts";
import { call, COMMIT, makeSite, type Site } from "./site.ts";
import { median, writeFiles } from "./support.ts";

/** Stores `count` more runs like the run `id`. */
async function copyRun({ locations }: Site, id: string, count: number): Promise<void> {
  await using journal = await openJournal(loadWorkspace(findLocations(locations)));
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

export async function benchConsole(scratch: string, rounds: number): Promise<void> {
  await using browser = await launchBrowser();
  console.log(
    `Chromium ${browser.version}\n\n| Page | Median ms | Worst ms |\n| --- | --- | --- |`,
  );
  /** `path` is a file's URL, or a view of a new server, so that nothing in it is warm. */
  const measure = async (
    name: string,
    site: Site,
    path: string,
    selector: string,
    then = "",
  ) => {
    const times = [];
    let last: number[] = [];
    for (let round = 1; round <= rounds; round++) {
      const web = path.startsWith("file:") ? undefined : await site.listen("console");
      const { page } = await browser.tab();
      const remember = web ? `localStorage.setItem("ctx-console-token", "${web.token}");` : "";
      await page.addInitScript(paintedOf(selector) + remember);
      await page.goto(web ? `${web.url.origin}/#/${path}` : path);
      times.push(Number(await page.evaluate("painted")));
      if (then && round === rounds) last = await page.evaluate<number[]>(then);
      await page.close();
      await web?.stop();
    }
    console.log(`| ${name} | ${median(times).toFixed(0)} | ${Math.max(...times).toFixed(0)} |`);
    return last;
  };

  await using many = makeSite(join(scratch, "many"), {
    editor: [call("workspace.patch", { path: "a.txt", old_text: "old", new_text: "new" })],
  });
  const fileOf = ({ root }: Site, name: string) => pathToFileURL(join(root, name)).href;
  writeFiles(many.root, { "floor.html": "<p>One line</p>", "a.txt": "one\nold\nthree\n" });
  await measure("A one-line HTML file", many, fileOf(many, "floor.html"), "p");
  const paused = await many.open().run("editor", "Go.");
  const done = await many.open().run("editor", "Go.", { approve: ["workspace.patch"] });
  await copyRun(many, done.id, 8999);
  await copyRun(many, paused.id, 999);
  await measure("The list of 10,000 runs, 1,000 paused", many, "runs", ".run-line");
  await measure("A search that reads them all", many, "runs?q=absent", ".blank");
  await measure("Their approvals", many, "approvals", ".pending");

  // Each turn is ten events: the request, the response, and four reads of 2 KB with their results.
  const turn = {
    ...call("workspace.read", { path: "notes.txt" }, 4),
    text: "I will read the notes again before I answer.",
  };
  await using long = makeSite(join(scratch, "long"), { reader: Array(500).fill(turn) });
  writeFiles(long.root, {
    "notes.txt": "A line of notes about the project, of no import.\n".repeat(42),
  });
  const { id } = await long.open().run("reader", "Go.");
  await long.sh(`ctx agent report ${id} --output run.html`);
  await measure("A run of 5,000 events", long, `runs/${id}`, "[role=treeitem]");
  await measure("Its report", long, fileOf(long, "run.html"), "[role=treeitem]");

  const lines = (n: number) => Array.from({ length: 200 }, (_, at) => `const v${at} = ${n};\n`);
  const files = Array.from(
    { length: 500 },
    (_, n) => [`src/${n % 20}/f${n}.js`, lines(n).join("")],
  );
  await using large = makeSite(join(scratch, "large"), {
    fixer: [call("process.exec", { argv: ["sh", "-c", "sed -i '/0 = /s/const/let/' src/*/*.js"] })],
  });
  writeFiles(large.root, Object.fromEntries(files));
  await large.sh(COMMIT);
  const staged = await large.open().run("fixer", "Go.", {
    staged: true,
    approve: ["process.exec"],
  });
  const frames = await measure(
    "A change of 500 files, 10,000 hunks",
    large,
    `runs/${staged.id}`,
    ".line",
    SCROLL,
  );
  console.log(
    `\nScrolling that change: a frame takes ${median(frames).toFixed(0)} ms, ` +
      `and ${frames[Math.floor(frames.length * 0.95)]!.toFixed(0)} ms at the 95th percentile.`,
  );

  await copyRun(many, paused.id, 9000);
  const cpu = [];
  while (cpu.length < rounds) {
    cpu.push((await many.sh("ctx agent approvals")).cpu);
  }
  console.log(
    `\`ctx agent approvals\` with 10,000 paused runs: ${median(cpu).toFixed(0)} ms of CPU.\n`,
  );
}
