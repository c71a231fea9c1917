// The least that can do the job, on Deno or on Node: no validation, no sandbox, nothing stored.
const read = globalThis.Deno?.readTextFileSync ?? (await import("node:fs")).readFileSync;

export async function answer(baseURL, task) {
  const request = {
    model: "gpt-6.1-terra",
    stream: true,
    store: false,
    tools: [{
      type: "function",
      name: "read",
      parameters: { type: "object", properties: { path: { type: "string" } } },
    }],
    input: [{ role: "user", content: task }],
  };

  const decoder = new TextDecoder();
  let item;
  do {
    const response = await fetch(`${baseURL}/responses`, {
      method: "POST",
      body: JSON.stringify(request),
    });
    let unread = "";
    for await (const bytes of response.body) {
      const lines = (unread + decoder.decode(bytes, { stream: true })).split("\n");
      unread = lines.pop();
      for (const line of lines.filter((line) => line.startsWith("data: "))) {
        item = JSON.parse(line.slice(6)).response?.output[0] ?? item;
      }
    }
    if (item.call_id) {
      const output = read(JSON.parse(item.arguments).path, "utf8");
      request.input.push(item, { type: "function_call_output", call_id: item.call_id, output });
    }
  } while (item.call_id);
  return item.content[0].text;
}
