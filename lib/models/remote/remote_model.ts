import { CtxError } from "../../base/errors.ts";
import { TransientError, withRetries } from "../../base/retry.ts";
import {
  type Message,
  type Model,
  type ModelCallOptions,
  ModelError,
  type ModelRequest,
  type ModelResponse,
  type ModelSettings,
} from "../model.ts";
import { Adjustments } from "./adjustments.ts";
import { attempt } from "./attempt.ts";
import type { Dialect, WireResponse } from "./dialect.ts";
import { Rejection } from "./failures.ts";
import { RequestBody } from "./request_body.ts";
import type { Server } from "./server.ts";
import { authorOf } from "./slots.ts";
import type { WireNames } from "./wire.ts";

const DEFAULT_RETRIES = 4;
/** Results of fewer characters than this fit any window that an agent can work in. */
const SUSPECT_RESULTS = 4000;

/** Models send nothing while they reason, which at a high effort takes minutes. */
function idleSeconds({ idle_timeout_seconds, reasoning_effort = "" }: ModelSettings): number {
  return idle_timeout_seconds ?? (/high|max/.test(reasoning_effort) ? 600 : 120);
}

function fromWire(
  wire: WireResponse,
  names: WireNames,
  by: string,
): ModelResponse {
  const calls = wire.stop !== "end" ? [] : wire.calls.map((call) => ({
    id: call.id,
    name: names.fromWire(call.name),
    arguments: call.arguments.trim() ? call.arguments : "{}",
  }));
  // The run estimates what a server does not count.
  const usage = wire.usage ?? { input_tokens: 0, cached_input_tokens: 0, output_tokens: 0 };
  const { text, stop, replay } = wire;
  return {
    text,
    calls,
    stop,
    usage,
    ...(replay && stop === "end" ? { replay: { ...replay, by } } : {}),
  };
}

/**
 * The error to end a call with. A server that took this conversation's earlier requests, and now
 * refuses it for no cause that we know, is taken to have run out of room. If it has not, the
 * shortened request is refused too, and then counts as rejected.
 */
function finalError(error: unknown, { messages }: ModelRequest, { official }: Server): unknown {
  if (error instanceof Rejection && error.unexplained && !official) {
    const results = messages.reduce(
      (sum, { role, text }) => role === "tool" && text.length > 500 ? sum + text.length : sum,
      0,
    );
    if (results >= SUSPECT_RESULTS) return new ModelError("context_overflow", error.message, error);
  }
  const unavailable = error instanceof TransientError ||
    (error instanceof CtxError && error.code === "unreachable");
  return unavailable ? new ModelError("provider_unavailable", error.message, error) : error;
}

/** A model behind a streaming HTTP API, with bounded retries. */
export function remoteModel<Params, Entry, Event>(
  settings: ModelSettings,
  server: Server,
  dialect: Dialect<Params, Entry, Event>,
): Model {
  const adjustments = new Adjustments(dialect, settings.max_output_tokens);
  const author = authorOf(server);
  const retries = settings.max_retries ?? DEFAULT_RETRIES;
  const idleMs = idleSeconds(settings) * 1000;
  /** Each conversation's last body, by its first message. One that is being sent is not here. */
  const bodies = new WeakMap<Message, RequestBody<Params, Entry, Event>>();
  // Not awaited: the client loads while the run's Workers start. A failure shows at the first call.
  const connecting = dialect.connect();
  connecting.catch(() => {});

  async function send(request: ModelRequest, options: ModelCallOptions): Promise<ModelResponse> {
    const channel = { server, dialect, idleMs, create: await connecting };
    const first = request.messages[0]!;
    const body = bodies.get(first) ?? new RequestBody(dialect);
    bodies.delete(first);
    const encoded = body.encode(request);
    try {
      const wire = await withRetries(
        () => attempt(channel, encoded, request.maxOutputTokens, options),
        { ...options, retries },
      );
      return fromWire(wire, encoded.names, author);
    } finally {
      bodies.set(first, body);
    }
  }

  return {
    async respond(asked, options) {
      for (let request = adjustments.first(asked);;) {
        const { changes } = adjustments;
        try {
          return await send(request, options);
        } catch (error) {
          const adjusted = error instanceof Rejection && adjustments.next(request, error, changes);
          if (!adjusted) throw finalError(error, request, server);
          request = adjusted;
        }
      }
    },
  };
}
