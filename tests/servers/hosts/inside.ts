// Runs Claude Code or Codex against a scripted model, in a network namespace that holds only them.
//
//   inside.ts CALLS PROGRAM ARGUMENT...
//
// CALLS is JSON, `[[server, tool, arguments], …]`: the model makes one a turn, and then answers.
// It prints `{code, output, requests}`. The model listens on the port in MODEL_PORT.
import assert from "node:assert/strict";
import { frame } from "../../support/mock_provider.ts";

const [script, program, ...args] = Deno.args;
const calls = JSON.parse(script);
const requests = [];

const reachable = Deno.networkInterfaces().filter(({ name }) => name !== "lo");
assert.deepEqual(reachable, [], "a host program runs only where there is no network");

/** Anthropic's Messages, for Claude Code. */
function messages(body) {
  const blocks = body.messages.flatMap(({ content }) => content);
  const turn = blocks.filter(({ type }) => type === "tool_result").length;
  const [server, tool, input] = body.tools?.length && calls[turn] || [];
  const [content_block, delta] = tool
    ? [
      { type: "tool_use", id: `toolu_${turn}`, name: `mcp__${server}__${tool}`, input: {} },
      { type: "input_json_delta", partial_json: JSON.stringify(input) },
    ]
    : [{ type: "text", text: "" }, { type: "text_delta", text: "done" }];
  const usage = { input_tokens: 1, output_tokens: 1 };
  const message = { id: `msg_${turn}`, role: "assistant", model: body.model, content: [], usage };
  return [
    { type: "message_start", message },
    { type: "content_block_start", index: 0, content_block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: tool ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ];
}

/** OpenAI's Responses, for Codex. */
function responses(body) {
  const turn = body.input.filter(({ type }) => type === "function_call_output").length;
  const [server, name, input] = calls[turn] ?? [];
  const call = { call_id: `call_${turn}`, namespace: `mcp__${server}`, name };
  const item = name
    ? { type: "function_call", ...call, arguments: JSON.stringify(input) }
    : { type: "message", role: "assistant", content: [{ type: "output_text", text: "done" }] };
  const response = { id: `resp_${turn}` };
  return [
    { type: "response.created", response },
    { type: "response.output_item.done", item },
    { type: "response.completed", response },
  ];
}

const port = Number(Deno.env.get("MODEL_PORT"));
Deno.serve({ hostname: "127.0.0.1", port, onListen() {} }, async (request) => {
  const api = { "/v1/messages": messages, "/v1/responses": responses }[
    new URL(request.url).pathname
  ];
  if (!api) return new Response(null, { status: 404 });
  const body = await request.json();
  requests.push(body);
  const headers = { "content-type": "text/event-stream" };
  return new Response(api(body).map(frame).join(""), { headers });
});

const { code, stdout, stderr } = await new Deno.Command(program, {
  args,
  stdin: "null",
  signal: AbortSignal.timeout(120_000),
}).output();
const output = new TextDecoder().decode(stdout) + new TextDecoder().decode(stderr);
console.log(JSON.stringify({ code, output, requests }));
Deno.exit();
