import assert from "node:assert/strict";
import { fixer, OUTSIDE, outside, patch, write } from "../../changes/support.ts";
import { launchBrowser } from "../../console/browser.ts";
import { until } from "../../support/project.ts";
import {
  assertFits,
  button,
  link,
  openReport,
  PHONE,
  sees,
  status,
  tabTo,
  visit,
} from "./support.ts";

const FILES = { "a.txt": "one\nold\nthree\n", "test.sh": "grep new a.txt && echo 2 passed" };
const FIX = [patch("a.txt", "old", "new"), outside("sh test.sh"), write("Makefile", "all:\n")];

const card = (page, path) => page.getByRole("region", { name: path, exact: true });

Deno.test("reviewing changes in Chromium", async (t) => {
  await using browser = await launchBrowser();

  await t.step("from a live run to apply, undo and a saved report", async () => {
    using project = fixer(FIX, FILES);
    const { page, faults, go } = await visit(browser, project);
    const live = project.start([
      "agent",
      "run",
      "fixer",
      "Fix it",
      "--staged",
      "--approvals",
      "wait",
    ]);
    await link(page, /^fixer/).click();
    await button(page, "Approve").waitFor();
    await link(page, /^Changes/).click();
    await sees(page, "1 file changed +1 −1");
    await sees(page, "The run is still at work");
    await button(page, "Approve").click();
    await live.done;

    // What was on show is not the run's whole change any more, so it cannot be applied.
    await status(page, "completed");
    await sees(page, "The run has made other changes since");
    assert.equal(await page.getByRole("button", { name: /^Apply/ }).count(), 0);
    await button(page, "Show them").click();
    await sees(page, "2 files changed +2 −1");
    await sees(page, "1 file will run later");
    await sees(page, "1 call may have done more than is shown here");
    assert.match(
      await page.getByLabel("Last test").textContent(),
      /exit 0.*sh test\.sh.*1 file changed after it: Makefile.*2 passed/s,
    );
    await link(card(page, "a.txt"), "workspace.patch").click();
    await page.getByLabel("Selected step").getByText("+new").waitFor();
    await page.goBack();

    assert.equal(project.read("a.txt"), FILES["a.txt"]);
    await button(page, "Apply 2 files").click();
    await status(page, "In the workspace.");
    assert.deepEqual(["a.txt", "Makefile"].map(project.read), ["one\nnew\nthree\n", "all:\n"]);
    await button(page, "Undo 2 files").click();
    await status(page, "Not in the workspace.");
    assert.deepEqual([project.read("a.txt"), project.exists("Makefile")], [FILES["a.txt"], false]);
    const [run] = await project.json(["agent", "history"]);
    await project.apply(run);
    await status(page, "In the workspace.");

    await go(`runs/${run.id}`);
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      button(page, "Save report").click(),
    ]);
    assert.equal(download.suggestedFilename(), `run-${run.id.slice(0, 8)}.html`);
    await download.saveAs(project.path("run.html"));
    const report = await openReport(browser, project.path("run.html"), {
      timezoneId: "Asia/Kolkata",
    });
    await card(report.page, "a.txt").getByText("+new").waitFor();
    await sees(report.page, /as of .* UTC\+05:30/);
    const there = new Date(Date.parse(run.created_at) + 330 * 60_000).toISOString().slice(11, 19);
    await sees(report.page, `${there} UTC+05:30`);
    assert.equal(await report.page.getByRole("button", { name: /Apply|Undo|Save/ }).count(), 0);
    await link(card(report.page, "a.txt"), "workspace.patch").click();
    await report.page.getByLabel("Selected step").getByText("+new").waitFor();
    assert.deepEqual([report.requests, report.faults, faults], [[report.file], [], []]);
  });

  await t.step("at phone width and by keyboard alone, a conflict is left out", async () => {
    using project = fixer(FIX, FILES);
    await project.stage(OUTSIDE);
    project.write({ "a.txt": "one\nmine\nthree\n" });
    const { page, faults } = await visit(browser, project, "runs", PHONE);
    await tabTo(page, link(page, /^fixer/));
    await card(page, "a.txt").getByText("It cannot be applied").waitFor();
    await assertFits(page);
    assert.ok(await button(page, "Apply 1 file").isDisabled());
    await page.keyboard.press("j");
    await page.keyboard.press("j");
    assert.equal(await page.locator(":focus").getAttribute("aria-label"), "a.txt");
    await tabTo(page, card(page, "a.txt").getByLabel("Include"), "Space");
    await tabTo(page, button(page, "Apply 1 file"), "Enter", "Shift+Tab");
    await status(page, "1 file in the workspace.");
    assert.equal(await page.locator(":focus").getAttribute("role"), "status");
    assert.deepEqual(["a.txt", "Makefile"].map(project.read), ["one\nmine\nthree\n", "all:\n"]);
    for (const name of ["Conversation", "Timeline"]) {
      await tabTo(page, link(page, name));
      await link(page, name).and(page.locator("[aria-current=page]")).waitFor();
      await assertFits(page);
    }
    assert.deepEqual(faults, []);
  });

  await t.step(
    "of 500 files, only those near the window are drawn, and reload keeps the place",
    async () => {
      using project = fixer([outside("for n in $(seq 100 599); do seq 40 > f$n.txt; done")]);
      const run = await project.stage(OUTSIDE);
      const { page } = await visit(browser, project, `runs/${run.id}`);
      await sees(page, "500 files changed +20,000 −0");
      await button(page, "Apply 500 files").waitFor();
      await link(page.getByLabel("Changed files"), "f400.txt").click();
      await card(page, "f400.txt").locator("code").getByText("+40").waitFor();
      assert.ok(await page.locator(".line").count() < 1000);
      await until(() => page.url().includes("at=f400.txt"));
      const { y } = await card(page, "f400.txt").boundingBox();
      await page.reload();
      await button(page, "Apply 500 files").waitFor();
      assert.ok(Math.abs((await card(page, "f400.txt").boundingBox()).y - y) < 10);
    },
  );
});
