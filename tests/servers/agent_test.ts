// The agent of tests/models/agent_test.ts, through the built program, on llama.cpp's own server.
import assert from "node:assert/strict";
import { ADAPTERS } from "../models/adapters.ts";
import { ask, researcherProject } from "../models/agent_project.ts";
import { llamaServer } from "./llama.ts";
import { ANSWER } from "./tiny_model.ts";

Deno.test("one agent runs on llama-server through every adapter", async (t) => {
  await using llama = await llamaServer();
  const providers = ADAPTERS.map(({ provider }) => provider);
  using p = researcherProject(Object.fromEntries(
    providers.map((provider) => [provider, { provider, model: llama.model, base_url: llama.url }]),
  ));
  for (const provider of providers) {
    await t.step(provider, async () => {
      const { id, status, output, usage } = await p.json(ask(provider));
      assert.deepEqual([status, output, usage.model_turns], ["completed", ANSWER, 2]);
      const { tool_invocations } = await p.json(["agent", "inspect", id]);
      assert.deepEqual(tool_invocations.map(({ status }) => status), ["ok"]);
      assert.match(tool_invocations[0].output, /painted every spring/);
    });
  }
});
