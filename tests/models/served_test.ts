// The models that the project names, held against the pinned SDKs' own lists.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { REMOTE_PROVIDERS } from "../../lib/config/providers.ts";
import { providerError } from "../../lib/models/remote/failures.ts";
import { ROOT } from "../support/project.ts";

/** A file of an installed package. */
function packageFile(name, path) {
  const args = ["info", "--json", name];
  const { stdout } = new Deno.Command(Deno.execPath(), { args, cwd: ROOT }).outputSync();
  const info = JSON.parse(new TextDecoder().decode(stdout));
  const { localPath } = Object.values(info.npmPackages).find((each) => each.name === name);
  return Deno.readTextFileSync(join(localPath, path));
}

const quoted = (text) => [...text.matchAll(/["']([\w.-]+)["']/g)].map(([, name]) => name);

/** The names that an SDK knows, less those that it marks as shut down or about to be. */
function servedModels() {
  const openai = packageFile("openai", "src/resources/shared.ts");
  const [, notice, known] = openai.match(/Deprecated values:(.*?)export type ChatModel =(.*?);/s);
  const anthropic = (path) => packageFile("@anthropic-ai/sdk", `src/${path}`);
  const [, claudes] = anthropic("resources/messages/messages.ts").match(/type Model =(.*?);/s);
  const retired = quoted(notice + anthropic("internal/data/deprecated-models.ts"));
  assert.ok(retired.includes("gpt-5-mini"), "the SDK's list has changed its form");
  return new Set(quoted(known + claudes)).difference(new Set(retired));
}

Deno.test("every model that a template, example, skill or doc names is served", () => {
  const served = servedModels();
  const folders = [".ctx", "bench", "docs", "examples", "lib", "resources", "skills"];
  const files = folders.flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true }).map((path) => join(folder, path))
  ).filter((path) => /\.(md|toml|json|ya?ml|ts|mjs)$/.test(path) && !/node_modules/.test(path));
  const name = /(gpt-\d|claude-(opus|sonnet|haiku))[a-z\d.-]*[a-z\d]/g;
  const named = ["README.md", ...files].flatMap((path) =>
    Deno.readTextFileSync(join(ROOT, path)).match(name)?.map((model) => `${path}:${model}`) ?? []
  );
  assert.ok(named.some((line) => line.startsWith("resources/templates/config.toml:")));
  assert.deepEqual(named.filter((line) => !served.has(line.split(":").at(-1))), []);
});

Deno.test("a provider's 404 for a model names one that is served", () => {
  for (const [provider, { model }] of Object.entries(REMOTE_PROVIDERS)) {
    const server = { host: "h", table: "[models.m]", official: true, provider, model: "old" };
    const body = { error: { type: "not_found_error", message: "model: old" } };
    const { hint } = providerError(server, body, new Response(null, { status: 404 }));
    assert.match(hint, new RegExp(`"old" is retired.*such as "${model}"`));
  }
});
