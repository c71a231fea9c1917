import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { resultParts } from "../../lib/tools/mcp/content.ts";
import { mockResponses } from "../support/mock_responses.ts";
import { APPROVE, unruly } from "./support.ts";

const png = (size) =>
  Buffer.concat([Buffer.from("\x89PNG\r\n\x1a\n", "latin1"), Buffer.alloc(size)]);
const data = png(3000).toString("base64");
const image = { type: "image", mimeType: "image/png", data };

Deno.test("an image reaches the model as an image, once, and never as text", async () => {
  const calls = [{ name: "mcp_s_fixture" }];
  await using mock = mockResponses([{ calls }, "done"]);
  using p = unruly(["fixture"], [], {
    agent: { model: { provider: "openai", model: "m", base_url: mock.url } },
    files: {
      "result.json": JSON.stringify({ content: [image], structuredContent: { content: [image] } }),
    },
  });
  await p.go(APPROVE);
  const { output } = mock.requests[1].input.find(({ type }) => type === "function_call_output");
  assert.deepEqual(output.map(({ text, image_url }) => text ?? image_url), [
    "[image: image/png, 3008 bytes]",
    `data:image/png;base64,${data}`,
  ]);
});

Deno.test("a picture is found wherever it stands, and what is none becomes a note", () => {
  const blob = { type: "resource", resource: { uri: "file:///a.png", blob: data } };
  for (
    const [result, images, text] of [
      [{ content: [image], structuredContent: { shot: data, n: 1 } }, 1, /"n":1/],
      [{ content: [image], structuredContent: { url: `data:image/png;base64,${data}` } }, 1, /url/],
      [{ structuredContent: { pages: [image, image] } }, 1, /binary: 3008 bytes/],
      [{ content: [image, { type: "text", text: JSON.stringify({ data }) }] }, 1, /binary/],
      [{ content: [blob] }, 1, /a\.png/],
      [{ content: [{ ...image, mimeType: "image/jpeg" }] }, 1, /image\/png/],
      [{ content: [{ ...image, data: btoa("<svg/>") }] }, 0, /not shown/],
      [{ content: [{ ...image, data: "not base64!" }] }, 0, /not shown/],
      [{ content: [{ ...image, data: png(4 << 20).toString("base64") }] }, 0, /not shown/],
    ]
  ) {
    const parts = resultParts(result);
    const said = parts.filter((part) => typeof part === "string").join("\n");
    assert.equal(parts.filter((part) => part.mediaType === "image/png").length, images, said);
    assert.match(said, text);
    assert.ok(said.length < 300, said);
  }
});
