import { sleep } from "../../base/async.ts";
import { VERSION } from "../../base/version.ts";
import { type Model, ModelError, type ModelResponse, type ModelSettings } from "../model.ts";
import { attempt, type Channel } from "./attempt.ts";
import type { Dialect, WireResponse } from "./dialect.ts";
import { TransientError } from "./failures.ts";
import { RequestBody } from "./request_body.ts";
import { type Server, urlOf } from "./server.ts";
import { authorOf } from "./slots.ts";
import type { WireNames } from "./wire.ts";

const DEFAULT_RETRIES = 4;
/** A server that asks for a longer wait ends the call; the run can be resumed then. */
const MAX_WAIT_MS = 120_000;

const LIMIT_TOO_HIGH =
  /max_\w*tokens.*(too large|at most|less than|exceed|valid range|maximum)|in the completion/i;

/** Models send nothing while they reason, which at a high effort takes minutes. */
function idleSeconds({ idle_timeout_seconds, reasoning_effort = "" }: ModelSettings): number {
  return idle_timeout_seconds ?? (/high|max/.test(reasoning_effort) ? 600 : 120);
}

/** Half a second, doubling up to 30, less up to a quarter so that clients spread out. */
function backoffMs(retries: number): number {
  return Math.round(Math.min(500 * 2 ** retries, 30_000) * (1 - Math.random() / 4));
}

function fromWire(
  wire: WireResponse,
  names: WireNames,
  requestBytes: number,
  by: string,
): ModelResponse {
  const calls = wire.stop !== "end" ? [] : wire.calls.map((call) => ({
    id: call.id,
    name: names.fromWire(call.name),
    arguments: call.arguments.trim() ? call.arguments : "{}",
  }));
  // Without an estimate, a server that reports no usage would escape every token budget.
  const usage = wire.usage ?? {
    input_tokens: Math.ceil(requestBytes / 4),
    cached_input_tokens: 0,
    output_tokens: Math.ceil(
      wire.calls.reduce((sum, call) => sum + call.arguments.length, wire.text.length) / 4,
    ),
  };
  const { text, stop, replay } = wire;
  return {
    text,
    calls,
    stop,
    usage,
    ...(replay && stop === "end" ? { replay: { ...replay, by } } : {}),
  };
}

/** A model behind a streaming HTTP API, with bounded retries. */
export function remoteModel<Event>(
  settings: ModelSettings,
  server: Server,
  dialect: Dialect<Event>,
): Model {
  const body = new RequestBody(dialect);
  const channel: Channel<Event> = {
    server,
    dialect,
    url: urlOf(server, dialect.path),
    idleMs: idleSeconds(settings) * 1000,
    headers: {
      "content-type": "application/json",
      "user-agent": `ctx/${VERSION}`,
      ...(server.key ? { authorization: `Bearer ${server.key}` } : {}),
      ...dialect.headers,
    },
  };
  return {
    async respond(request, options) {
      const own = settings.max_output_tokens;
      let limit = request.maxOutputTokens === undefined
        ? own
        : Math.min(request.maxOutputTokens, own ?? Infinity);
      for (let retries = 0;; retries++) {
        const { bytes, names } = body.encode({ ...request, maxOutputTokens: limit });
        try {
          return fromWire(
            await attempt(channel, bytes, limit, options),
            names,
            bytes.length,
            authorOf(server),
          );
        } catch (error) {
          // What a budget leaves may be more than the model can write, and then needs no limit.
          if (
            own === undefined && limit && error instanceof ModelError &&
            LIMIT_TOO_HIGH.test(error.message)
          ) {
            limit = undefined;
            retries--;
            continue;
          }
          if (!(error instanceof TransientError)) throw error;
          const { code, message, hint, waitMs = backoffMs(retries) } = error;
          const giveUp = (note: string) => new ModelError(code, message + note, { hint });
          if (waitMs > MAX_WAIT_MS) throw giveUp(` (retry in ${Math.ceil(waitMs / 1000)} s)`);
          if (retries >= (settings.max_retries ?? DEFAULT_RETRIES)) {
            throw giveUp(retries ? ` (tried ${retries + 1} times)` : "");
          }
          options.onRetry?.(message, waitMs);
          await sleep(waitMs, options.signal);
        }
      }
    },
  };
}
