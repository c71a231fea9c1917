import assert from "node:assert/strict";
import { openWorkspace } from "../../../lib/mod.ts";
import { launchBrowser } from "../../console/browser.ts";
import { agentProject, locationsOf } from "../../support/agents.ts";
import { until } from "../../support/project.ts";
import { assertFits, button, link, PHONE, sees, visit } from "./support.ts";

Deno.test("many runs in Chromium", async (t) => {
  await using browser = await launchBrowser();

  await t.step("a run among 300 is found, and Back returns to the same place", async () => {
    using project = agentProject({ asker: {}, other: { turns: ["The quince is ripe."] } });
    const workspace = openWorkspace(locationsOf(project));
    const late = await workspace.run("asker", `${"Some words. ".repeat(200)}Move the Kiwi table.`);
    await workspace.run("other", "How is the fruit?");
    for (let n = 2; n < 300; n++) await workspace.run("asker", `Question ${n}.`);
    const { page, faults, go } = await visit(browser, project);
    const rows = page.locator(".run-line");
    const listed = (count) => until(async () => await rows.count() === count);

    await button(page, "Show older runs").click();
    await listed(200);
    await button(page, "Show older runs").click();
    const row = link(page, "Question 50.");
    await row.scrollIntoViewIfNeeded();
    const { y } = await row.boundingBox();
    await row.click();
    await page.getByLabel("Input and answer").waitFor();
    await workspace.run("asker", "A newer run.");
    for (const comeBack of [() => page.goBack(), () => page.reload()]) {
      await comeBack();
      await row.and(page.locator(":focus")).waitFor();
      assert.ok(Math.abs((await row.boundingBox()).y - y) < 2);
    }

    await page.keyboard.press("/");
    await page.keyboard.type("table kiwi");
    await listed(1);
    assert.deepEqual(await rows.locator("mark").allTextContents(), ["Kiwi", "table"]);
    await page.keyboard.press("Enter");
    await page.keyboard.press("Enter");
    await sees(page, late.id);
    await page.goBack();
    await listed(1);
    assert.equal(await page.getByLabel("Search runs").inputValue(), "table kiwi");
    await page.getByLabel("Model").selectOption("other");
    await sees(page, "No run matches");
    await page.getByLabel("Search runs").fill("quince");
    await sees(page, "Answer: The quince is ripe.");
    await page.getByLabel("To").fill("2020-01-01");
    await sees(page, "No run matches");
    await page.getByLabel("To").fill("2999-01-01");
    await listed(1);
    await page.getByLabel("From").fill("2998-01-01");
    await sees(page, "No run matches");
    await go(`runs?q=${late.id.slice(0, 8)}`);
    await link(page, "Some words.").waitFor();
    await go("runs?agent=other");
    await link(page, "How is the fruit?").waitFor();
    await listed(1);
    assert.deepEqual(faults, []);
  });

  await t.step("a batch is a table of cases by model, and its cost is charted", async () => {
    const says = (text) => [{ text, usage: { input_tokens: 1e6, output_tokens: 0 } }];
    const cases = [["port", "4711"], ["any", "port"]]
      .map(([id, word]) => JSON.stringify({ id, input: "Which?", expect: { contains: [word] } }));
    using project = agentProject({
      big: { turns: says("port 4711"), model: { price: { input: 2, output: 0 } } },
      small: { turns: says("port 80") },
    }, { files: { "cases.jsonl": cases.join("\n") } });
    const flags = ["--model", "big", "--model", "small", "--key", "k"];
    await project.ok(["agent", "batch", "big", "cases.jsonl", ...flags], { code: 1 });
    const { page, faults } = await visit(browser, project, "batches", PHONE);
    await link(page, "big/k").waitFor();
    await assertFits(page);
    await link(page, "big/k").click();
    await sees(page, "2 of 2 passed · $4.00");
    const cells = () => page.locator("tbody :is(th, .outcome)").allTextContents();
    assert.deepEqual(await cells(), [
      "port",
      "✓ passed",
      "✕ failed",
      "any",
      "✓ passed",
      "✓ passed",
    ]);
    await sees(page, 'the answer lacks "4711"');
    await assertFits(page);
    await link(page, "Not passed").click();
    await until(async () => (await cells()).length === 3);
    await link(page, "failed").click();
    await page.locator(".answered").getByText("port 80").waitFor();

    await link(page, "Usage").click();
    await page.getByRole("img", { name: /: \$4\.00\+, partial: 2 turns had no price/ }).waitFor();
    assert.equal(await page.locator(".day").count(), 30);
    await assertFits(page);
    await link(page, "Tokens").click();
    await page.getByRole("img", { name: "4.00M tokens" }).waitFor();
    assert.deepEqual(faults, []);
  });
});
