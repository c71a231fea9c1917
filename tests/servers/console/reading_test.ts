import assert from "node:assert/strict";
import { launchBrowser } from "../../console/browser.ts";
import { editor, patchProject } from "../../console/support.ts";
import { agentProject, binding, call } from "../../support/agents.ts";
import { button, link, openReport, sees, step, visit } from "./support.ts";

const PIXEL = Uint8Array.fromBase64(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
);
const ANSWER = `# Found

It is **old** (a.txt:2), unlike \`b.txt:7\`. <u>raw</u> &amp; [run](javascript:ran=1)
[a guide](https://docs.invalid/guide) ![a chart](/chart.png)

| a | b |
|---|---|
| 1 | 2 |`;

const lead = (child, more = {}) => ({
  tools: ["agent.invoke"],
  delegation: { allow: [child] },
  permissions: { mode: "full" },
  ...more,
});

Deno.test("reading runs and agents in Chromium", async (t) => {
  await using browser = await launchBrowser();

  await t.step(
    "a conversation has its image, Markdown, citations, follow-up and fork",
    async () => {
      const turns = [call("workspace.read", { path: "a.txt" }), ANSWER, "Yes, *sure*."];
      using project = patchProject({ editor: editor(...turns) }, { "dot.png": PIXEL });
      const first = await project.go(["--attach", "dot.png"]);
      const second = await project.json(["agent", "continue", first.id, "Are you sure?"]);
      await project.ok(["agent", "continue", first.id, "Start over", "--from", "1"]);
      await project.ok(["agent", "report", second.id, "--output", "run.html"]);

      const live = await visit(browser, project, `runs/${first.id}?tab=conversation`);
      const report = await openReport(browser, project.path("run.html"));
      for (const { page } of [live, report]) {
        await page.locator(".prose em").getByText("sure").waitFor();
        const texts = (selector) => page.locator(selector).allTextContents();
        assert.deepEqual(await texts(".asked"), ["the task", "Are you sure?"]);
        assert.deepEqual(await texts(".prose :is(h4, strong, td)"), ["Found", "old", "1", "2"]);
        assert.deepEqual(await texts("cite"), ["a.txt:2 ✓ seen", "b.txt:7 not seen"]);
        await sees(page, "<u>raw</u> & [run](javascript:ran=1)");
        await sees(page, "[image, not loaded: a chart /chart.png]");
        await sees(page, "a guide (docs.invalid)");
        assert.deepEqual(await texts(".prose :is(a, u, img)"), ["a guide"]);
        assert.equal(
          await page.locator(".asked img").evaluate((it) =>
            it.decode().then(() => it.naturalWidth)
          ),
          1,
        );
      }
      await link(live.page, "Start over").click();
      await sees(live.page, "The conversation was forked here");
      assert.deepEqual(await live.page.locator(".asked").allTextContents(), [
        "the task",
        "Start over",
      ]);
      assert.deepEqual(
        live.requests.filter((url) => !/^\/(#|$|api\/)/.test(url.replace(live.web.origin, ""))),
        [],
      );
      assert.deepEqual([report.requests, report.faults, live.faults], [[report.file], [], []]);
    },
  );

  await t.step(
    "results are laid out and named by file, and a failed program is flagged",
    async () => {
      const files = {
        "docs/ports.md": "# Ports\n\nThe relay listens on 4711.\n",
        ...binding("docs.search", "builtin.retrieval.search"),
        ...binding("docs.get", "builtin.retrieval.get"),
      };
      const tools = ["docs.search", "docs.get", "process.exec", "workspace.read"];
      using project = agentProject({ reader: { tools, permissions: { mode: "full" } } }, {
        files,
        config: { connectors: { filesystem: { docs: { root: "docs" } } } },
      });
      await project.ok(["sync"]);
      const [{ id }] = (await project.json(["search", "relay"])).results;
      const exec = (script) => call("process.exec", { argv: ["sh", "-c", script] });
      project.write({
        ".ctx/reader.json": JSON.stringify([
          call("docs.search", { query: "relay" }),
          call("docs.get", { id }),
          call("workspace.read", { start_line: 3, path: "docs/ports.md" }),
          exec("seq 2; echo broke >&2; exit 1"),
          "Done.",
        ]),
      });
      const run = await project.go(["--approve", "process.exec"]);
      const { page } = await visit(browser, project, `runs/${run.id}`);
      const shows = async (name, label, text) => {
        await step(page, name).click();
        const heading = page.getByRole("heading", { name: label });
        const block = page.getByLabel("Selected step").locator(".block", { has: heading });
        assert.match(await block.locator("pre").innerText(), text);
      };
      await shows(/^docs\.search relay/, /^docs\/ports\.md:\d/, /listens on 4711/);
      await shows(
        /^docs\.get docs\/ports\.md/,
        /^docs\/ports\.md$/,
        /^1\s# Ports\s+2\s+3\sThe relay/,
      );
      await shows(/^workspace\.read docs\/ports\.md/, /^docs\/ports\.md$/, /^3\sThe relay/);
      await button(page, "Problems").click();
      await sees(page, /^1 of \d+ steps/);
      await shows(/^process\.exec exit 1 sh -c/, /^Output/, /^1\n2\n$/);
      await page.getByLabel("Selected step").locator(".badge.bad").getByText("exit 1").waitFor();
      await page.getByText("As the model was given it").click();
      await sees(page, '"stderr": "broke\\n"');
    },
  );

  await t.step("a long new file has its true count, and a partial cost says so", async () => {
    const usage = { input_tokens: 1e6, output_tokens: 0 };
    const content = "A line of some forty characters, or near.\n".repeat(12_000);
    using project = agentProject({
      lead: lead("writer", {
        model: { price: { input: 1, output: 1 } },
        turns: [{ ...call("agent.invoke", { agent: "writer", input: "write" }), usage }],
      }),
      writer: {
        ...editor(call("workspace.write", { path: "big.txt", content })),
        tools: ["workspace.write"],
      },
    });
    await project.go([], { code: 3 });
    const { page } = await visit(browser, project);
    await link(page, /^lead .*\$1\.00\+/).click();
    await sees(page, "+12,000 −0");
    await sees(page, "An approval covers the rest too");
    await sees(page, "$1.00+partial: 1 turn had no price");
  });

  await t.step(
    "an agent shows what its children may do, and a broken binding's own error",
    async () => {
      using project = agentProject({
        lead: lead("runner"),
        runner: { tools: ["process.exec"], permissions: { mode: "full" } },
        finder: { tools: ["project.search"] },
      }, { files: { ".ctx/tools/search.toml": '[tool]\nname = "project.search\n' } });
      const { page } = await visit(browser, project, "agents?name=lead");
      await page.locator(".tool", { hasText: "of runner" }).getByText("run", { exact: true })
        .waitFor();
      const shown = await page.locator("main").textContent();
      const { outside, supervisor, delegated_tools } = await project.json([
        "agent",
        "permissions",
        "lead",
      ]);
      assert.ok(outside.length > 0);
      const grants = [...supervisor, ...delegated_tools[0].grants.supervisor];
      for (
        const text of [
          ...outside,
          ...grants.flatMap(({ target, why }) => [target.replace("*", ""), why]),
        ]
      ) {
        assert.ok(shown.includes(text), text);
      }
      await link(page, /^finder/).click();
      await sees(page, ".ctx/tools/search.toml:2");
      assert.equal(await page.getByText("unknown tool").count(), 0);
    },
  );
});
