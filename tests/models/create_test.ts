import assert from "node:assert/strict";
import { join } from "node:path";
import { createModel } from "../../lib/models/mod.ts";
import { project, ROOT } from "../support/project.ts";
import { ADAPTERS } from "./adapters.ts";

const PROGRAM = `
  import { createModel } from "${import.meta.resolve("../../lib/models/mod.ts")}";
  const request = { system: "", tools: [], messages: [{ role: "user", text: "Hi" }] };
  const options = { signal: new AbortController().signal, onRetry: () => console.log("retry") };
  for (const settings of JSON.parse(Deno.args[0])) {
    try {
      const model = await createModel({ alias: "m", model: "claude-opus-4-5", ...settings });
      console.log((await model.respond(request, options)).text);
    } catch (error) {
      console.log(\`\${error.name}: \${error.message}; \${error.hint}\`);
    }
  }`;

/** Asks each of `models` in a Deno that has only `flags`; gives a line for each. */
async function ask(models, flags, env) {
  using p = project({ "ask.js": PROGRAM });
  const config = ["--config", join(ROOT, "deno.json"), "--no-prompt", "--cached-only"];
  const args = ["run", ...config, ...flags, p.path("ask.js"), JSON.stringify(models)];
  const { stdout, stderr } = await new Deno.Command(Deno.execPath(), { args, env }).output();
  assert.equal(new TextDecoder().decode(stderr), "");
  return new TextDecoder().decode(stdout).trim().split("\n");
}

Deno.test("every provider works with one host and one variable, and takes no other", async () => {
  await using stack = new AsyncDisposableStack();
  const mocks = ADAPTERS.map(({ mock }) => stack.use(mock(["Hello"], { key: "right" })));
  const models = ADAPTERS.map(({ provider }, n) => ({
    provider,
    base_url: mocks[n].url,
    api_key_env: "MY_KEY",
  }));
  const net = `--allow-net=${mocks.map(({ url }) => new URL(url).host)}`;
  const env = {
    MY_KEY: "right\r\n",
    OPENAI_API_KEY: "leak",
    OPENAI_ORG_ID: "leak",
    OPENAI_CUSTOM_HEADERS: "x-leak: 1",
    OPENAI_PROJECT_ID: "leak",
    OPENAI_ADMIN_KEY: "leak",
    OPENAI_LOG: "debug",
    ANTHROPIC_API_KEY: "leak",
    ANTHROPIC_AUTH_TOKEN: "leak",
    ANTHROPIC_CUSTOM_HEADERS: "anthropic-version: leak",
    ANTHROPIC_LOG: "debug",
  };
  const each = (lines, pattern) => {
    assert.equal(lines.length, models.length, lines.join("\n"));
    for (const line of lines) assert.match(line, pattern);
  };
  each(await ask(models, [net, "--allow-env=MY_KEY", "--ignore-env"], env), /^Hello$/);
  const keyless = models.map((model) => ({ ...model, api_key_env: undefined }));
  each(await ask(keyless, [net, "--allow-env"], env), /401.*no key was sent/);
  assert.doesNotMatch(JSON.stringify(mocks.map(({ headers }) => headers)), /leak|stainless/);

  each(await ask(models, ["--allow-env"], env), /add --allow-net=127\.0\.0\.1:\d+/);
  each(await ask(models, [net, "--ignore-env"], env), /add --allow-env=MY_KEY/);
  each(await ask(models, ["--allow-env"], { MY_KEY: "" }), /^InputError: MY_KEY.*--model offline/);
  each(await ask(models, ["--allow-env"], { MY_KEY: "“k”" }), /^InputError: MY_KEY holds char/);
});

Deno.test("settings that a provider's own endpoint would refuse are refused first", async () => {
  // With no net permission, so that nothing could be sent.
  const models = [{ provider: "openai", model: "" }, { provider: "anthropic", temperature: 0 }];
  const lines = await ask(models, ["--allow-env"], { OPENAI_API_KEY: "k", ANTHROPIC_API_KEY: "k" });
  assert.match(lines[0], /^InputError: \[models.m\] names no model/);
  assert.match(lines[1], /^InputError: .* takes no temperature/);
});

Deno.test("a host's provider is used, and an unknown one gets a suggestion", async () => {
  const mine = { respond() {} };
  assert.equal(await createModel({ alias: "a", provider: "mine" }, { mine: () => mine }), mine);
  await assert.rejects(createModel({ alias: "a", provider: "antropic" }), {
    name: "InputError",
    hint: /did you mean "anthropic"/,
  });
  await assert.rejects(createModel({ alias: "a", provider: "constructor" }), /unknown provider/);
});
