// A Responses endpoint that streams N calls of the first tool, one a turn, and then an answer.

/** The size of each file that the model asks for. */
export const FILE_CHARS = 2048;

interface Request {
  tools: { name: string }[];
  input: { type?: string; role?: string; content?: unknown; output?: string }[];
}

/** The task that makes the model ask for `calls` files, and the answer that proves it got them. */
export function job(calls: number): { task: string; answer: string } {
  return { task: `Read ${calls} files.`, answer: `Read ${calls} whole files.` };
}

/** What a provider streams for one item: its text or arguments come four characters at a time. */
function* events(turn: number, item: Record<string, unknown>, content: string) {
  const isCall = item.type === "function_call";
  const response = {
    id: `resp_${turn}`,
    object: "response",
    created_at: 1,
    model: "gpt-6.1-terra",
    status: "in_progress",
    output: [],
  };
  const place = { item_id: item.id, output_index: 0, ...isCall ? {} : { content_index: 0 } };
  const stream = isCall ? "response.function_call_arguments" : "response.output_text";
  yield { type: "response.created", response };
  yield { type: "response.in_progress", response };
  yield {
    type: "response.output_item.added",
    output_index: 0,
    item: { ...item, status: "in_progress", ...isCall ? { arguments: "" } : { content: [] } },
  };
  for (let at = 0; at < content.length; at += 4) {
    yield { type: `${stream}.delta`, ...place, delta: content.slice(at, at + 4) };
  }
  yield { type: `${stream}.done`, ...place, [isCall ? "arguments" : "text"]: content };
  yield { type: "response.output_item.done", output_index: 0, item };
  const usage = {
    input_tokens: 100,
    output_tokens: 10,
    total_tokens: 110,
    input_tokens_details: { cached_tokens: 0 },
    output_tokens_details: { reasoning_tokens: 0 },
  };
  yield {
    type: "response.completed",
    response: { ...response, status: "completed", output: [item], usage },
  };
}

function nextEvents({ tools, input }: Request) {
  const wanted = Number(
    /Read (\d+) files/.exec(JSON.stringify(input.filter(({ role }) => role === "user")))?.[1],
  );
  const results = input.filter(({ type }) => type === "function_call_output");
  const turn = results.length + 1;
  const common = { id: `item_${turn}`, status: "completed" };
  if (results.length < wanted) {
    const path = `files/${turn}.txt`;
    // Codex has no tool that reads, and runs `cat` in its sandbox.
    const shell = tools.find(({ name }) => name === "exec_command");
    const args = JSON.stringify(shell ? { cmd: `cat ${path}`, login: false } : { path });
    return events(turn, {
      ...common,
      type: "function_call",
      call_id: `call_${turn}`,
      name: (shell ?? tools[0]!).name,
      arguments: args,
    }, args);
  }
  const text = job(results.filter(({ output = "" }) => output.length >= FILE_CHARS).length).answer;
  return events(turn, {
    ...common,
    type: "message",
    role: "assistant",
    content: [{ type: "output_text", text, annotations: [] }],
  }, text);
}

/** Starts the endpoint on loopback. */
export function serveModel(): Deno.HttpServer<Deno.NetAddr> {
  return Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const frames = nextEvents(await request.json()).map((event, sequence_number) =>
      `event: ${event.type}\ndata: ${JSON.stringify({ ...event, sequence_number })}\n\n`
    );
    const body = ReadableStream.from(frames).pipeThrough(new TextEncoderStream());
    return new Response(body, { headers: { "content-type": "text/event-stream" } });
  });
}
