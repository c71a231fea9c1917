import assert from "node:assert/strict";
import { BASE_FLAGS, BUNDLE_FLAGS } from "../../../lib/sandbox/release_flags.ts";
import { launchBrowser } from "../../console/browser.ts";
import { editor, PATCH, patchProject } from "../../console/support.ts";
import { binding, call } from "../../support/agents.ts";
import { ROOT, until } from "../../support/project.ts";
import { button, link, sees, status, step, tabTo, visit } from "./support.ts";

const NAP =
  "open F, '>>begun'; print F 'x'; close F; select undef, undef, undef, 0.05 while -e 'hold'";

Deno.test("kills and decisions in Chromium", async (t) => {
  await using browser = await launchBrowser();

  await t.step("after a kill inside a program, only what is known is said", async () => {
    using project = patchProject(
      { runner: { tools: ["nap"], permissions: { mode: "full" }, turns: [call("nap"), "Ran."] } },
      { hold: "", ...binding("nap", "builtin.command", { config: { argv: ["perl", "-e", NAP] } }) },
    );
    // Under flags that name its programs, ctx has no watcher, so the program outlives the kill.
    const flags = ["--allow-read", "--allow-write", "--allow-env", "--allow-run=perl"];
    const live = project.start([
      ...["run", ...flags, ...BASE_FLAGS, ...BUNDLE_FLAGS, `${ROOT}/dist/ctx.js`],
      ...["agent", "run", "runner", "go", "--approve", "nap", "--trust"],
    ], { bin: Deno.execPath() });
    await until(() => project.exists("begun"));
    live.kill("SIGKILL");
    await live.child.status;

    const { page, faults, go } = await visit(browser, project);
    await page.getByLabel("Status").selectOption("needs_reconciliation");
    await page.waitForURL(/status=needs_reconciliation/);
    await page.reload();
    await link(page, /^runner needs reconciliation/).click();
    await sees(page, /Its program is still running \(pid \d+/);
    assert.match(await step(page, /^nap/).textContent(), /unknown$/);
    assert.match(await page.locator(".stats").textContent(), /Elapsed≥/);
    assert.doesNotMatch(await page.locator("main").textContent(), /no process/i);
    assert.ok(await button(page, "Not done: run it again").isDisabled());
    const [run] = await project.json(["agent", "history", "--status", "needs_reconciliation"]);

    await go("approvals");
    await sees(page, "Its program is still running");
    Deno.removeSync(project.path("hold"));
    await sees(page, "may or may not have had its effect");
    await button(page, "It was done").click();
    await sees(page, `ctx agent resume ${run.id}`);
    await project.resume(run, ["--trust"]);
    await status(page, "completed");
    assert.equal(await page.getByText("ctx agent resume").count(), 0);
    assert.equal(project.read("begun"), "x");
    await link(page, /^Run [\da-f]{8}/).click();
    assert.match(await step(page, /^Stopped/).textContent(), /at some point in this time≤/);
    assert.deepEqual(faults, []);
  });

  await t.step("a decision's notice keeps the focus, and follows its run to a kill", async () => {
    using project = patchProject({ editor: editor(PATCH, { text: "Late.", delay_ms: 600_000 }) });
    const live = project.start(["agent", "run", "editor", "go", "--approvals", "wait"]);
    const { page } = await visit(browser, project, "approvals");
    await tabTo(page, button(page, "Approve"));
    await status(page, "running");
    assert.match(await page.locator(":focus").textContent(), /^Approved workspace.patch/);
    live.kill("SIGKILL");
    await status(page, "interrupted");
    await sees(page, "ctx agent resume");
  });

  await t.step("always covers this very call, or any call of its tool", async () => {
    const read = (path) => call("workspace.read", { path });
    using project = patchProject({
      reader: {
        tools: ["workspace.read"],
        permissions: { require_approval: ["read_only"] },
        turns: [read("a.txt"), read("a.txt"), read("b.txt"), read("c.txt"), "Read."],
      },
    }, { "b.txt": "b", "c.txt": "c" });
    const live = project.start(["agent", "run", "reader", "go", "--approvals", "wait", "--json"]);
    const { page } = await visit(browser, project);
    await link(page, /^reader/).click();
    await button(page, "This very call").click();
    await page.locator(".pending").getByText('"b.txt"').waitFor();
    await button(page, "Any call of workspace.read").click();
    await status(page, "completed");
    assert.equal(await page.locator(":focus").textContent(), "reader");
    const calls = (await project.inspect(JSON.parse((await live.done).stdout))).tool_invocations;
    assert.deepEqual(calls.map(({ approval }) => [approval.via, approval.always]), [
      ["console", "call"],
      ["always", undefined],
      ["console", "tool"],
      ["always", undefined],
    ]);
  });
});
