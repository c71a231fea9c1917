// What the strict provider mocks share: the server, the script and the faults.
//
// A script is a list of turns, picked by how many assistant turns the request's history holds, or
// a function `(body, attempt) => turn`, where `attempt` counts the requests for that turn from 1.
//
// A turn is a string, or has any of:
//   text, calls: [{ name (the wire name), arguments (an object, or a string sent as it is), id }]
//   reasoning    text that later requests must send back, sealed, in its place
//   usage        { input_tokens, cached_input_tokens, cache_write_tokens, output_tokens }; null for none
//   stop         "length", "refusal", or any other reason, which is sent as it is
//   frames       the whole stream, as a list of texts, in place of all that
//   fault        one fault, for every attempt; or a list, one an attempt, after which all is well
//
// A fault is an HTTP status, `{ status, message, code, type, headers }`, or:
//   "quota", "overflow"   that provider's own error
//   "cut"                 all content, then a clean close without the final event
//   "error"               all content, then an overload reported inside the stream
//   "stall"               some content, then keep-alives for ever
//   "linger"              a whole response, on a stream that is never closed

class Refusal extends Error {}

/** Answers the request with 400 unless `condition` holds. */
export function demand(condition, message) {
  if (!condition) throw new Refusal(message);
}

/** Refuses keys that the API does not have. */
export function demandKeys(object, allowed) {
  for (const key of Object.keys(object)) demand(allowed.includes(key), `unknown parameter ${key}`);
}

export function demandName(name) {
  demand(typeof name === "string" && /^[A-Za-z0-9_-]{1,64}$/.test(name), `bad name ${name}`);
}

export function demandUnique(values, what) {
  demand(new Set(values).size === values.length, `duplicate ${what}`);
}

/** An image as a data URL: of a type that providers take, in base64. */
export function demandImage(url) {
  demand(/^data:image\/(png|jpeg|gif|webp);base64,[A-Za-z\d+/]+=*$/.test(url), "invalid image");
}

export function demandToolSchema(schema) {
  demand(schema?.type === "object" && schema.properties, "a tool's schema must be an object's");
  for (const keyword of ["oneOf", "anyOf", "allOf", "enum", "not"]) {
    demand(!(keyword in schema), `${keyword} is not permitted at the top of a tool's schema`);
  }
}

/** The rules of constrained decoding. OpenAI also wants every property required. */
export function demandStrictSchema(schema, allRequired) {
  for (const keyword of ["allOf", "not", "if", ...(allRequired ? [] : ["minimum", "maxLength"])]) {
    demand(!(keyword in schema), `${keyword} is not permitted in a strict schema`);
  }
  if (schema.items) demandStrictSchema(schema.items, allRequired);
  if (schema.type !== "object") return;
  demand(schema.additionalProperties === false, "additionalProperties must be false");
  for (const [key, inner] of Object.entries(schema.properties ?? {})) {
    demand(!allRequired || schema.required?.includes(key), `${key} must be required`);
    demandStrictSchema(inner, allRequired);
  }
}

/** `text` in the small pieces that a stream delivers. */
export function pieces(text) {
  return text.match(text.length > 2000 ? /.{1,500}/gsu : /.{1,8}/gsu) ?? [];
}

/** One server-sent event, named by its type if it has one. */
export function frame(data) {
  return `${data.type ? `event: ${data.type}\n` : ""}data: ${JSON.stringify(data)}\n\n`;
}

function parse(raw) {
  try {
    return JSON.parse(raw, (_key, value) => {
      demand(typeof value !== "string" || value.isWellFormed(), "lone surrogate");
      return value;
    });
  } catch (error) {
    throw new Refusal(`the body is not valid JSON: ${error.message}`);
  }
}

function complete(written, index, raw) {
  const turn = typeof written === "string" ? { text: written } : written;
  const usage = { input_tokens: Math.ceil(raw.length / 4), cached_input_tokens: 0 };
  return {
    ...turn,
    index,
    text: turn.text ?? "",
    calls: (turn.calls ?? []).map(({ id, name, arguments: given = {} }, n) => ({
      id: id ?? `call_${index + 1}_${n + 1}`,
      name,
      arguments: typeof given === "string" ? given : JSON.stringify(given),
    })),
    usage: turn.usage === null ? null : { ...usage, output_tokens: 8, ...turn.usage },
  };
}

/**
 * Serves `api` on loopback. `api.check(body, headers)` refuses what the real one would, and gives
 * `{ conversation, seals }`: what tells runs apart, and the reasoning in each assistant turn.
 * `api.stream(turn, body)` gives `{ content, ending, seal }`, the first two as lists of frames.
 */
export function mockProvider(api, script, { key } = {}) {
  const attempts = new Map();
  const issued = new Map();
  const sealedBy = new Map();
  const open = new Set();
  const mock = { requests: [], headers: [], refusals: [] };

  const failure = ({ status, headers, ...error }) =>
    Response.json(api.error({ message: `injected ${status}`, ...error }, status), {
      status,
      headers: headers ?? { "retry-after-ms": "1" },
    });

  function eventStream(frames, keepOpen) {
    const encode = (text) => new TextEncoder().encode(text);
    let timer, close;
    const forget = () => {
      clearInterval(timer);
      open.delete(close);
    };
    const body = new ReadableStream({
      start(controller) {
        controller.enqueue(encode(frames.join("")));
        if (!keepOpen) return controller.close();
        timer = setInterval(() => controller.enqueue(encode(`: alive\n\n${api.keepAlive}`)), 20);
        close = () => {
          forget();
          controller.close();
        };
        open.add(close);
      },
      cancel: forget,
    });
    return new Response(body, { headers: { "content-type": "text/event-stream" } });
  }

  async function answer(request) {
    if (request.method !== "POST" || new URL(request.url).pathname !== api.path) {
      return failure({ status: 404, message: "no such route" });
    }
    const raw = await request.text();
    const body = parse(raw);
    mock.requests.push(body);
    mock.headers.push(Object.fromEntries(request.headers));
    if (key && request.headers.get("authorization") !== `Bearer ${key}`) {
      return failure({ status: 401, message: "Incorrect API key provided" });
    }
    demand(request.headers.get("content-type") === "application/json", "the body must be JSON");
    demand(body.stream === true, "this mock only streams");
    const { conversation, seals } = api.check(body, request.headers);
    const place = (index) => `${index} ${body.model} ${JSON.stringify(conversation)}`;
    seals.forEach((seal, index) => {
      const owner = sealedBy.get(seal);
      demand(!seal || !owner || owner === body.model, `turn ${index + 1} has ${owner}'s reasoning`);
      if (!issued.has(place(index)) || (api.mayDropReasoning && !seal)) return;
      demand(seal === issued.get(place(index)), `turn ${index + 1} lacks its own reasoning`);
    });

    const here = place(seals.length);
    const attempt = attempts.set(here, (attempts.get(here) ?? 0) + 1).get(here);
    const written = Array.isArray(script) ? script[seals.length] : await script(body, attempt);
    demand(written !== undefined, `the script has no turn ${seals.length + 1}`);
    const turn = complete(written, seals.length, raw);
    const fault = Array.isArray(turn.fault) ? turn.fault[attempt - 1] : turn.fault;
    if (typeof fault === "number") return failure({ status: fault });
    if (typeof fault === "object") return failure(fault);
    if (fault === "quota" || fault === "overflow") return failure(api[fault]);

    if (turn.frames) return eventStream(turn.frames);
    const { content, ending, seal } = api.stream({ ...turn, attempt }, body);
    if (fault === "cut") return eventStream(content);
    if (fault === "error") return eventStream([...content, api.streamError]);
    if (fault === "stall") return eventStream(content.slice(0, -1), true);
    if (fault && fault !== "linger") throw new Error(`unknown fault ${fault}`);
    sealedBy.set(seal, body.model);
    if (!turn.stop) issued.set(here, seal);
    return eventStream([...content, ...ending], fault === "linger");
  }

  // A script may wait for ever, to hold a run at a model call; that must not hold up disposal.
  const closing = Promise.withResolvers();
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    try {
      return await Promise.race([answer(request), closing.promise]);
    } catch (error) {
      const message = error instanceof Refusal ? error.message : `mock: ${error.stack}`;
      mock.refusals.push(message);
      return failure({ status: 400, message });
    }
  });
  return Object.assign(mock, {
    url: `http://127.0.0.1:${server.addr.port}${api.base}`,
    async [Symbol.asyncDispose]() {
      closing.resolve(new Response(null, { status: 503 }));
      for (const close of open) close();
      await server.shutdown();
    },
  });
}
