import assert from "node:assert/strict";
import { renderPage } from "../../lib/server/console/page.ts";
import { call } from "../support/agents.ts";
import { until } from "../support/project.ts";
import { editor, openConsole, PATCH, patchProject } from "./support.ts";

/** The status line of a GET with this Host, which `fetch` does not let a caller choose. */
async function statusWithHost({ origin, token }, host) {
  using socket = await Deno.connect({ hostname: "127.0.0.1", port: Number(new URL(origin).port) });
  const head = `GET /api/runs HTTP/1.1\r\nHost: ${host}\r\nAuthorization: Bearer ${token}\r\n\r\n`;
  await socket.write(new TextEncoder().encode(head));
  const start = new Uint8Array(12);
  await socket.read(start);
  return new TextDecoder().decode(start);
}

Deno.test("only the token, from the console's own page, reads or decides", async () => {
  using project = patchProject();
  const run = await project.go([], { code: 3 });
  const [web, other] = await Promise.all([openConsole(project), openConsole(project)]);
  assert.match(web.link, /^http:\/\/127\.0\.0\.1:\d+\/#token=[\da-f]{48}$/);
  const pending = await web.pending();
  const before = await project.inspect(run);

  const authorization = `Bearer ${web.token}`;
  for (
    const [headers, status] of [
      [{}, 401],
      [{ authorization: `Bearer ${other.token}` }, 401],
      [{ cookie: `token=${web.token}` }, 401],
      [{ authorization, origin: "https://example.com" }, 403],
      [{ authorization, origin: other.origin }, 403],
      [{ authorization, origin: "null" }, 403],
    ]
  ) {
    assert.equal((await web.decide(pending, "approve", "", headers)).status, status);
    assert.equal((await web.api(`runs/${run.id}/move`, {}, headers)).status, status);
    for (
      const path of [
        "overview",
        "agents",
        "runs",
        "approvals",
        "batches",
        "spending",
        `runs/${run.id}`,
        ...["steps/0.2", "changes", "report", "conversation", "images/0"].map((part) =>
          `runs/${run.id}/${part}`
        ),
      ]
    ) {
      assert.equal((await web.api(path, undefined, headers)).status, status, path);
    }
  }
  assert.equal(await statusWithHost(web, "example.com"), "HTTP/1.1 403");
  assert.equal(await statusWithHost(web, "localhost:9000"), "HTTP/1.1 200");
  for (
    const bad of [{ verdict: "yes" }, { seen: undefined }, { call_id: undefined }, { text: 1 }]
  ) {
    const body = { call_id: pending.call_id, seen: pending.seen, verdict: "approve", ...bad };
    assert.equal((await web.api(`runs/${run.id}/decision`, body)).status, 400);
  }
  assert.deepEqual(await project.inspect(run), before);

  const page = await fetch(web.origin);
  const html = await page.text();
  assert.ok(!html.includes(web.token) && !html.includes(run.id));
  const policy = page.headers.get("content-security-policy");
  assert.match(policy, /^default-src 'none'; script-src 'sha256-[^' ]+';.*frame-ancestors 'none'/);
  assert.doesNotMatch(policy, /unsafe/);

  web.process.kill("SIGINT");
  assert.equal((await web.process.done).code, 0);
});

Deno.test("a decision covers the call as it was shown, and only once", async () => {
  const write = call("workspace.write", { path: "a.txt", content: "new\n" });
  using project = patchProject({
    editor: { ...editor(write, "Done."), tools: ["workspace.write"] },
  });
  const run = await project.go([], { code: 3 });
  const web = await openConsole(project, ["--config", ".ctx/config.toml"]);
  const first = await web.pending();
  project.write({ "a.txt": "zero\nold\n" });
  await project.resume(run, [], { code: 3 });
  const second = await web.pending();
  assert.equal(second.call_id, first.call_id);
  assert.notEqual(second.diff, first.diff);

  assert.match(
    (await web.decide(first, "approve")).body.error.message,
    /changed since it was shown/,
  );
  assert.deepEqual((await web.decide(second, "deny", " not today ")).body, { run_id: run.id });
  assert.deepEqual(await web.get(`runs/${run.id}/standing`), {
    status: "paused",
    live: false,
    waits: false,
    resume: `ctx --config '${project.path(".ctx/config.toml")}' agent resume ${run.id}`,
  });
  assert.equal((await web.decide(second, "approve")).status, 400);

  const [{ approval, status }] =
    (await project.inspect(await project.resume(run))).tool_invocations;
  assert.deepEqual(approval, {
    approved: false,
    by: "tester",
    via: "console",
    reason: "not today",
  });
  assert.equal(status, "denied");
  const { steps } = await web.get(`runs/${run.id}`);
  assert.deepEqual(
    steps.filter(({ kind }) => kind !== "pause").map(({ title, status }) => `${title} ${status}`),
    ["Turn 1 ok", "Approval stopped", "Approval denied", "workspace.write denied", "Turn 2 ok"],
  );
});

Deno.test("a child's steps nest under the one row for it, across a pause", async () => {
  const usage = { input_tokens: 100, output_tokens: 10 };
  using project = patchProject({
    lead: {
      ...editor(call("agent.invoke", { agent: "editor", input: "fix it" }), "Done."),
      tools: ["agent.invoke"],
      delegation: { allow: ["editor"] },
    },
    editor: {
      ...editor({ ...PATCH, usage }, "Patched."),
      model: { price: { input: 1, output: 10 } },
    },
  });
  const run = await project.go([], { code: 3 });
  const web = await openConsole(project);
  const pending = await web.pending();
  assert.equal((await web.get(`runs/${pending.run_id}`)).resume, `ctx agent resume ${run.id}`);
  assert.equal((await web.decide(pending, "approve")).body.run_id, run.id);
  await project.resume(run);

  const { steps, resume } = await web.get(`runs/${run.id}`);
  assert.equal(resume, null);
  assert.deepEqual(steps.map(({ depth, title, status }) => `${depth} ${title} ${status}`), [
    "0 Turn 1 ok",
    "0 editor ok",
    "1 Turn 1 ok",
    "1 Approval approved",
    "1 workspace.patch ok",
    "1 Turn 2 ok",
    "0 Paused ok",
    "0 Turn 2 ok",
  ]);
  assert.equal(new Set(steps.map(({ id }) => id)).size, steps.length);
  assert.ok(steps.every(({ start, end }) => start <= end));
  assert.deepEqual([steps[1].tokens, steps[1].cost], [110, 0.0002]);
  const detail = (step) => web.get(`runs/${run.id}/steps/${step.id}`);
  assert.equal((await detail(steps[1])).child_id, pending.run_id);
  assert.equal((await detail(steps[3])).blocks[0].text, pending.diff);

  const agents = async (query) => (await web.get(`runs?${query}`)).map(({ agent }) => agent);
  assert.deepEqual(await agents(""), ["lead", "editor"]);
  assert.deepEqual(await agents("agent=editor&status=completed"), ["editor"]);
  assert.deepEqual(await agents("status=failed"), []);
  for (
    const [path, status] of [["runs?status=x", 400], ["runs?limit=0", 400], ["runs/nope", 404]]
  ) {
    assert.equal((await web.api(path)).status, status, path);
  }
});

Deno.test("a killed run's call shows as unknown, and can be reconciled", async () => {
  const argv = ["sh", "-c", "touch begun; while [ -e begun ]; do sleep 0.05; done"];
  using project = patchProject({
    runner: {
      tools: ["process.exec"],
      permissions: { mode: "full" },
      turns: [call("process.exec", { argv }), "Ran."],
    },
  });
  const web = await openConsole(project);
  const live = project.start(["agent", "run", "runner", "go", "--approve", "process.exec"]);
  await until(() => project.exists("begun"));
  const [{ id }] = await web.get("runs");
  const paths = ["overview", "runs", `runs/${id}`];
  const tags = await Promise.all(
    paths.map(async (path) => (await web.api(path)).headers.get("etag")),
  );
  const polled = () =>
    Promise.all(paths.map(async (path, index) => {
      const headers = { "authorization": `Bearer ${web.token}`, "if-none-match": tags[index] };
      return (await web.api(path, undefined, headers)).status;
    }));
  assert.deepEqual(await polled(), [304, 304, 304]);
  assert.equal((await web.get(`runs/${id}`)).steps.at(-1).end, null);

  // A kill writes no event, and must still be seen.
  live.kill("SIGKILL");
  await live.child.status;
  Deno.removeSync(project.path("begun"));
  assert.deepEqual(await polled(), [200, 200, 200]);
  const pending = await web.pending();
  assert.equal(pending.reason, "uncertain");
  assert.equal((await web.decide(pending, "approve")).status, 400);
  // It is refused with 409 for as long as the program lives.
  await until(async () => (await web.decide(pending, "done", "I looked")).status === 200);
  assert.equal((await project.resume({ id })).output, "Ran.");

  const [tool, stopped, note] = (await web.get(`runs/${id}`)).steps.slice(2);
  assert.equal(tool.status, "unknown");
  assert.deepEqual([stopped.title, stopped.start], ["Stopped", tool.end]);
  assert.equal(note.summary, "done, says tester: I looked");
});

Deno.test("agents are resolved from the files as they are now", async () => {
  using project = patchProject();
  const web = await openConsole(project);
  assert.deepEqual([await web.get("runs"), (await web.get("approvals")).calls], [[], []]);
  const [sheet] = await web.get("agents");
  assert.equal(sheet.plan.hash, (await project.json(["agent", "show", "editor"])).hash);
  assert.deepEqual(sheet.permissions, await project.json(["agent", "permissions", "editor"]));
  project.write({ ".ctx/agents/typo.toml": '[agent]\nname = "typo"\ntool = []\n' });
  const typo = (await web.get("agents")).find(({ name }) => name === "typo");
  assert.ok(typo.problems.some(({ line, hint }) => line === 3 && hint.includes('"tools"')));

  project.write({
    ".ctx/agents/finder.toml":
      '[agent]\nname = "finder"\nmodel = "editor"\ntools = ["docs.find"]\n[prompt]\nsystem = "Go."\n',
    ".ctx/tools/find.toml": '[tool]\nname = "docs.find\n',
  });
  const { problems } = (await web.get("agents")).find(({ name }) => name === "finder");
  assert.deepEqual(problems.map(({ file, line }) => `${file}:${line}`), [".ctx/tools/find.toml:2"]);

  const taken = await project.ok(["console", "--port", new URL(web.origin).port], { code: 1 });
  assert.match(taken.stderr, /already in use/);
  await project.ok(["console", "--port", "70000"], { code: 2 });
});

Deno.test("a report holds every result in full, from the bundle and from the source", async () => {
  const long = `${"</script><!-- ".repeat(6000)}the end`;
  using project = patchProject({ editor: editor(call("workspace.read", { path: "a.txt" }), long) });
  const run = await project.go();
  const written = await project.json([
    "agent",
    "report",
    run.id.slice(0, 8),
    "--output",
    "out/é.html",
  ]);
  assert.deepEqual(written, { id: run.id, output: project.path("out/é.html") });
  const html = project.read("out/é.html");
  const DATA = /<script type="application\/json" id="\w+">([^<]*)<\/script>/g;
  const [{ view }, parts] = [...html.matchAll(DATA)].map(([, json]) => JSON.parse(json));
  assert.equal(view.answer.text, long);
  assert.match(parts[`steps/${view.steps[1].id}`].blocks[1].text, /^old$/m);
  assert.equal(html.match(/<\/script/gi).length, 3);
  assert.doesNotMatch(html, /connect-src|fetch\(|<!--/);

  assert.equal(renderPage({ parts: {} }).html.replace(DATA, ""), html.replace(DATA, ""));

  for (const args of [[run.id, "--output", "a.txt"], [run.id], ["nope", "--output", "x.html"]]) {
    await project.ok(["agent", "report", ...args], { code: 2 });
  }
  assert.equal(project.read("a.txt"), "one\nold\nthree\n");
  assert.ok(!project.exists("x.html"));
});
