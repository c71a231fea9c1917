// Runs the shell steps of examples/ci as a runner would. The test itself stands in for the actions
// (checkouts and artifacts), and for the steps that set the machine up.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { dirname } from "node:path";
import { load } from "js-yaml";
import { sandboxTest } from "../sandbox/support.ts";
import { call } from "../support/agents.ts";
import { CTX_BIN, project, ROOT } from "../support/project.ts";

const EXAMPLE = `${ROOT}/examples/ci`;
const SET_UP = ["Build ctx", "Install the sandbox"];
const jobsOf = (name) => load(Deno.readTextFileSync(`${EXAMPLE}/workflows/${name}.yml`)).jobs;

/** A fresh machine with the example checked out in `folder`, its model played by `turns`. */
function runner(folder, turns) {
  const p = project({ "../temp/summary": "", "../temp/output": "" });
  cpSync(EXAMPLE, p.path(folder), { recursive: true });
  const config = `${folder}/.ctx/config.toml`;
  p.write({
    [config]: p.read(config).replace('"openai"', '"fake"\nscript = ".ctx/turns.json"'),
    [`${folder}/.ctx/turns.json`]: JSON.stringify(turns),
  });
  const temp = p.path("../temp");
  Object.assign(p.env, {
    PATH: `${dirname(CTX_BIN)}:${p.env.PATH}`,
    RUNNER_TEMP: temp,
    GITHUB_STEP_SUMMARY: `${temp}/summary`,
    GITHUB_OUTPUT: `${temp}/output`,
    GITHUB_RUN_ATTEMPT: "1",
  });
  /** Gives the name of the step that failed, if one did. `context` has each expression's value. */
  async function play(job, context) {
    const fill = ([name, value]) => [
      name,
      value.replace(/\$\{\{ (.*?) \}\}/g, (_, key) => context[key] ?? assert.fail(key)),
    ];
    for (const step of job.steps.filter(({ run, name }) => run && !SET_UP.includes(name))) {
      assert.doesNotMatch(step.run, /\$\{\{/, "an expression in a script would be run as code");
      const env = Object.fromEntries(Object.entries({ ...job.env, ...step.env }).map(fill));
      const cwd = p.path(step["working-directory"] ?? ".");
      const { code } = await p.run(["-e", "-c", step.run], { bin: "bash", cwd, env });
      if (code) return step.name;
    }
  }
  return Object.assign(p, { play });
}

Deno.test("review.yml reviews a pull request with the base branch's agents", async () => {
  for (const [verdict, failed] of [["pass"], ["fail", "Report"]]) {
    const answer = JSON.stringify({ verdict, findings: ["a.js:1\n# <b>no heading</b>"] });
    using p = runner("base", [call("git.diff", { base: "HEAD~...HEAD" }), answer]);
    const { stdout: base } = await p.ok([
      "-ec",
      `git init -q base; cd base; git add -A; commit="git -c user.name=t -c user.email=t@t commit"
      $commit -qm base; git rev-parse HEAD; git clone -q . ../change; cd ../change
      echo 'not even TOML' > .ctx/agents/reviewer.toml; echo 'a defect' > a.js
      git add -A; $commit -qm change`,
    ], { bin: "sh" });
    const context = {
      "secrets.OPENAI_API_KEY": "unused",
      "github.event.pull_request.base.sha": base.trim(),
    };
    assert.equal(await p.play(jobsOf("review").review, context), failed);
    assert.match(p.read("../temp/summary"), new RegExp(`^ {6}"verdict": "${verdict}"`, "m"));
    assert.doesNotMatch(p.read("../temp/summary"), /^ {0,3}\S/m);
    const run = JSON.parse(p.read("../temp/review.json"));
    const seen = await p.json(["agent", "inspect", run.id], { cwd: p.path("change") });
    assert.match(seen.tool_invocations[0].output, /^\+a defect$/m);
  }
});

Deno.test("release.yml pauses in one job, and publishes once in another", async () => {
  const publish = (version) => call("release.publish", { version });
  const turns = [publish("1.0.0"), publish("2.0.0"), "released"];
  const { propose, apply } = jobsOf("release");
  const context = {
    "secrets.OPENAI_API_KEY": "unused",
    "secrets.PUBLISH_TOKEN": "a-publishing-token",
    "inputs.task": "--release '1.0.0' $(touch injected)",
  };
  using first = runner("project", turns);
  assert.equal(await first.play(propose, context), undefined);
  assert.match(first.read("../temp/summary"), /"version": "1\.0\.0"/);
  assert.ok(!first.exists("project/published.txt") && !first.exists("project/injected"));
  for (const [, name, value] of first.read("../temp/output").matchAll(/^(\w+)=(.*)$/gm)) {
    assert.equal(propose.outputs[name], `\${{ steps.agent.outputs.${name} }}`);
    context[`needs.propose.outputs.${name}`] = value;
  }

  const paused = first.read("../temp/run.json");
  const cases = [["1", paused], ["2", paused, "Resume only once"], [
    "1",
    `${paused} `,
    "Approve and resume",
  ]];
  for (const [attempt, artifact, failed] of cases) {
    using second = runner("project", turns);
    second.write({ "../temp/run.json": artifact });
    second.env.GITHUB_RUN_ATTEMPT = attempt;
    assert.equal(await second.play(apply, context), failed);
    if (failed) assert.ok(!second.exists("project/published.txt"));
    else {
      assert.equal(second.read("project/published.txt"), "1.0.0\n");
      assert.match(second.read("../temp/resumed.json"), /"by":"the release environment"/);
    }
  }
});

sandboxTest("fix.yml makes a change in one job, and pushes just that from another", async () => {
  const script = "printf 'new\\r# no heading\\n' > run.sh; chmod +x run.sh; rm CHANGELOG.md";
  const turns = [call("workspace.exec", { argv: ["sh", "-c", script] }), "done"];
  const { propose, apply } = jobsOf("fix");
  const context = { "secrets.OPENAI_API_KEY": "unused", "inputs.task": "--fix $(touch injected)" };
  using first = runner("project", turns);
  assert.equal(await first.play(propose, context), undefined);
  assert.ok(!first.exists("project/run.sh"));
  assert.match(first.read("../temp/summary"), /runs later: run.sh[^]*\+new\\r# no heading/);
  for (const [, name, value] of first.read("../temp/output").matchAll(/^(\w+)=(.*)$/gm)) {
    assert.equal(propose.outputs[name], `\${{ steps.agent.outputs.${name} }}`);
    context[`needs.propose.outputs.${name}`] = value;
  }

  using second = runner("project", turns);
  const sh = async (script) => (await second.ok(["-ec", script], { bin: "sh" })).stdout;
  second.write({ "../temp/run.json": first.read("../temp/run.json") });
  await sh(`git init -q --bare origin; cd project; git init -q; git remote add origin ../origin
    git add -A; git -c user.name=t -c user.email=t@t commit -qm base`);
  const unreviewed = { ...context, "needs.propose.outputs.fingerprint": "0" };
  assert.equal(await second.play(apply, unreviewed), "Apply and push");
  assert.equal(await second.play(apply, context), undefined);
  assert.equal(
    await sh(
      `git -C origin show --format=%s --summary ctx/${context["needs.propose.outputs.run"]}`,
    ),
    "--fix $(touch injected)\n\n delete mode 100644 CHANGELOG.md\n create mode 100755 run.sh\n",
  );
});
