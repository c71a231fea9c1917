import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { launchBrowser } from "../../console/browser.ts";
import { editor, openConsole, PATCH, patchProject } from "../../console/support.ts";
import { call, together } from "../../support/agents.ts";
import { assertFits, button, openReport, PHONE, sees, status, step } from "./support.ts";

const MARKUP =
  '</script><script>window.ran = 1</script><img src="/x" onerror="window.ran = 1"><u>u</u>';
const READ = call("workspace.read", { path: "page.html" });

async function assertInert(page) {
  await step(page, /^workspace\.read/).click();
  await page.getByLabel("Selected step").getByText(MARKUP).waitFor();
  assert.equal(await page.locator("#app :is(script, img, u)").count(), 0);
  assert.equal(await page.evaluate("window.ran"), undefined);
}

Deno.test("watching a run in Chromium", async (t) => {
  await using browser = await launchBrowser();

  await t.step("a live run is watched and approved, and its markup stays text", async () => {
    const patch = call("workspace.patch", {
      path: "a.txt",
      old_text: "old",
      new_text: `${MARKUP}\u202e`,
    });
    using project = patchProject({
      editor: editor({ ...READ, text: MARKUP }, patch, `Patched. ${MARKUP}`),
    }, { "page.html": MARKUP });
    const web = await openConsole(project);
    const { page, requests, faults } = await browser.tab();
    await page.goto(web.link);
    await page.getByText("No runs yet").waitFor();
    assert.ok(!page.url().includes(web.token));

    const live = project.start(["agent", "run", "editor", MARKUP, "--approvals", "wait", "--json"]);
    await page.getByRole("link", { name: /^editor/ }).click();
    await status(page, "waiting approval");
    assert.deepEqual(await page.locator(".pending :is(.remove, .add) code").allTextContents(), [
      "-old",
      `+${MARKUP}\\u{202e}`,
    ]);
    await assertInert(page);

    const { run_id, call_id, seen } = await web.pending();
    const before = await project.inspect({ id: run_id });
    const stranger = await browser.tab();
    await stranger.page.goto(page.url());
    await stranger.page.getByText("This page needs its link").waitFor();
    const answer = await stranger.page.evaluate(
      ([path, body]) => fetch(path, { method: "POST", body }).then(({ status }) => status),
      [`/api/runs/${run_id}/decision`, JSON.stringify({ call_id, seen, verdict: "approve" })],
    );
    assert.equal(answer, 401);
    assert.deepEqual(await project.inspect({ id: run_id }), before);
    assert.equal(project.read("a.txt"), "one\nold\nthree\n");

    await button(page, "Approve").click();
    await status(page, "completed");
    assert.equal((await live.done).code, 0);
    assert.equal(project.read("a.txt"), `one\n${MARKUP}\u202e\nthree\n`);
    assert.equal(
      (await project.inspect({ id: run_id })).tool_invocations[1].approval.via,
      "console",
    );
    await page.getByRole("button", { name: "Close" }).click();
    await page.reload();
    await page.getByText(`Patched. ${MARKUP}`).last().waitFor();
    await assertInert(page);
    assert.deepEqual(faults, []);
    assert.deepEqual(
      requests.filter((url) => !/^\/(#|$|api\/)/.test(url.replace(web.origin, ""))),
      [],
    );
    await assert.rejects(page.evaluate("document.body.innerHTML = '<u>u</u>'"), /TrustedHTML/);

    await project.ok(["agent", "report", run_id, "--output", "run.html"]);
    const report = await openReport(browser, project.path("run.html"));
    await status(report.page, "completed");
    await assertInert(report.page);
    assert.deepEqual([report.requests, report.faults], [[report.file], []]);
  });

  await t.step("at phone width, a paused run is denied and shows how to resume", async () => {
    using project = patchProject();
    const run = await project.go([], { code: 3 });
    await project.ok(["agent", "report", run.id, "--output", "run.html"]);
    const web = await openConsole(project);
    const { page, faults } = await browser.tab(PHONE);

    await page.goto(pathToFileURL(project.path("run.html")).href);
    await page.getByText("+new").waitFor();
    assert.equal(await button(page, "Approve").count(), 0);
    await assertFits(page);
    await page.goto(web.link);
    await page.getByLabel("Status").selectOption("failed");
    await page.getByText("No run matches").waitFor();
    await page.getByLabel("Status").selectOption("waiting_approval");
    await page.getByRole("link", { name: /^editor/ }).waitFor();
    await assertFits(page);
    await page.getByRole("link", { name: "Agents" }).click();
    await page.locator(".tool", { hasText: "workspace.patch" }).getByText("write", { exact: true })
      .waitFor();
    await assertFits(page);
    await page.getByRole("link", { name: "Approvals" }).click();
    await page.getByLabel("Reason").fill("wrong file");
    await assertFits(page);
    await button(page, "Deny").click();
    await page.getByText(`ctx agent resume ${run.id}`).waitFor();
    await page.getByText("Nothing waits for a decision").waitFor();
    const [{ output }] = (await project.inspect(await project.resume(run))).tool_invocations;
    assert.match(output, /^denied: .*wrong file/);
    await page.getByRole("link", { name: /^Run [\da-f]{8}/ }).click();
    await page.getByLabel("Filter steps").waitFor();
    await page.keyboard.press("/");
    await page.keyboard.type("denied");
    await sees(page, /^2 of \d steps/);
    await page.keyboard.press("Escape");
    await page.keyboard.press("j");
    await page.getByRole("treeitem", { name: "Approval denied", selected: true }).waitFor();
    assert.equal(await page.getByLabel("Filter steps").inputValue(), "denied");
    assert.deepEqual(faults, []);

    web.process.kill("SIGTERM");
    await page.getByRole("alert").getByText("The console has stopped").waitFor();
  });

  await t.step("a long run is walked by keyboard, with few rows in the page", async () => {
    const reads = together(...Array(60).fill(READ));
    const missing = call("workspace.read", { path: "missing" });
    using project = patchProject({
      editor: editor(reads, missing, reads, reads, PATCH, "The end."),
    }, { "page.html": "text" });
    const run = await project.go(["--approve", "workspace.patch"]);
    const web = await openConsole(project);
    const { page, faults } = await browser.tab();
    await page.goto(web.link);
    await page.goto(`${web.origin}/#/runs/${run.id}`);
    await page.getByText("189 steps").waitFor();
    assert.ok(await page.getByRole("treeitem").count() < 80);
    const selected = (text) => page.getByRole("treeitem", { name: text, selected: true }).waitFor();
    for (
      const [key, name] of [["j", "Turn 1"], ["End", "The end."], ["k", "workspace.patch"], [
        "ArrowUp",
        "Approval",
      ]]
    ) {
      await page.keyboard.press(key);
      await selected(name);
    }
    await page.keyboard.press("j");
    await page.getByLabel("Selected step").getByText("+new").waitFor();
    await page.keyboard.press("Escape");
    await page.getByLabel("Input and answer").waitFor();
    await page.keyboard.press("/");
    await page.keyboard.type("patch");
    await page.getByText("3 of 189 steps").waitFor();
    await page.getByLabel("Filter steps").fill("");
    await button(page, "Problems").press("Enter");
    await page.getByText("1 of 189 steps").waitFor();
    await step(page, "missing").waitFor();
    assert.deepEqual(faults, []);
  });
});
