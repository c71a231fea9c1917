import type { EmbeddingCreateParams } from "openai/resources/embeddings";
import { CtxError, InputError } from "../../base/errors.ts";
import { isObject, type Json, jsonIfValid } from "../../base/json.ts";
import { isOutOfCredit } from "../../base/retry.ts";
import { readSecret, redactor } from "../../base/secrets.ts";
import { decodeText, oneLine } from "../../base/text.ts";
import { fromClient, ServerError } from "../../clients/server_error.ts";
import type { Config } from "../../config/config_schema.ts";
import { apiRoot, type Endpoint } from "../../config/providers.ts";
import { type Answer, send, type Start } from "../http.ts";

/** Turns texts into vectors of length 1, in the same order. */
export type Embed = (texts: readonly string[], signal?: AbortSignal) => Promise<Float32Array[]>;

const OLLAMA_PATH = "/api/embed";
const TOO_LONG = /too (large|long|many tokens)|context (length|size|window)|maximum .*tokens/i;

function textOf({ body }: Answer): string {
  return decodeText(body).text;
}

function jsonOf(answer: Answer): Json {
  return jsonIfValid(textOf(answer)) ?? null;
}

/** The code tells the caller whether other input could succeed: `input_too_long`, `input_refused`. */
function refusal(answer: Answer, url: string, keyEnv: string | undefined): CtxError {
  const { status } = answer;
  const json = jsonOf(answer);
  const error = isObject(json) ? json.error : undefined;
  const detail = isObject(error) ? error.message : error;
  // Some servers quote the key back.
  const said = redactor(keyEnv ? [keyEnv] : [])(
    typeof detail === "string" ? detail : textOf(answer),
  );
  const fault = (code: string, hint: string) =>
    new CtxError(code, `${url} answered HTTP ${status}: ${oneLine(said, 300)}`, { hint });
  if (status === 401 || status === 403) {
    return fault("embedding_error", `check the key in ${keyEnv ?? "[embedding] api_key_env"}`);
  }
  if (status === 413 || (status !== 429 && TOO_LONG.test(said))) {
    return fault("input_too_long", "lower [chunking] max_tokens or [embedding] batch_size");
  }
  const code = status === 400 || status === 422 ? "input_refused" : "embedding_error";
  return fault(code, "check url and model in [embedding], and the server's log");
}

/** The vectors of an answer in OpenAI's or Ollama's shape, in the order of the input. */
function listedVectors(json: Json): unknown[] {
  if (!isObject(json)) return [];
  if (Array.isArray(json.embeddings)) return json.embeddings;
  if (!Array.isArray(json.data)) return [];
  const byIndex = new Map(
    json.data.filter(isObject).map((row, i) => [row.index ?? i, row.embedding]),
  );
  return json.data.map((_, i) => byIndex.get(i));
}

function isVector(value: unknown): value is number[] {
  return Array.isArray(value) && value.length > 0 && value.every(Number.isFinite);
}

function unit(values: number[]): Float32Array {
  const length = Math.sqrt(values.reduce((sum, value) => sum + value * value, 0)) || 1;
  return new Float32Array(values.map((value) => value / length));
}

/**
 * Asks with OpenAI's client, which is loaded only now. The response is taken raw, because the client
 * would read one of any size. An HTTP error is a response like any other.
 */
async function askerAt(url: string, ollama: boolean, keyEnv: string | undefined) {
  const key = keyEnv && readSecret({ env: keyEnv }).trim();
  const client = (await import("../../clients/openai.ts")).openAiClient({ url, key });
  return (body: EmbeddingCreateParams): Start => (signal) => {
    const asking = ollama
      ? client.post(OLLAMA_PATH, { body, signal })
      : client.embeddings.create({ ...body, encoding_format: "float" }, { signal });
    return asking.asResponse().catch((thrown) => {
      const error = fromClient(thrown);
      if (!(error instanceof ServerError)) throw error;
      return Response.json({ error: error.body }, error.response);
    });
  };
}

/** The client of the server in `[embedding]`. `retries` overrides `max_retries`. */
export function embedder(
  { provider, model, dims, timeout_secs, max_retries }: Config["embedding"],
  endpoint: Endpoint,
  retries = max_retries,
): Embed {
  const ollama = provider === "ollama";
  const path = ollama ? OLLAMA_PATH : "/embeddings";
  const target = new URL(ollama ? endpoint.url : apiRoot(endpoint.url));
  target.pathname = target.pathname.replace(/(\/api\/embed)?\/*$/, "");
  const shown = target.origin + target.pathname.replace(/\/$/, "") + path;
  let asker: ReturnType<typeof askerAt> | undefined;
  // Some servers refuse `dimensions`, so the others get it only once a vector has been too long.
  let dimensions = ollama || model?.startsWith("text-embedding-3") ? dims : undefined;

  async function vectorsOf(input: readonly string[], signal?: AbortSignal): Promise<number[][]> {
    const ask = await (asker ??= askerAt(target.href, ollama, endpoint.keyEnv));
    const answer = await send(shown, ask({ model: model!, input: [...input], dimensions }), {
      ...{ retries, signal, timeoutMs: timeout_secs * 1000, maxBytes: 400_000_000 },
      // llama.cpp answers 500 to an input that is too long.
      isFinal: (failed) =>
        isOutOfCredit(textOf(failed)) || (failed.status !== 429 && TOO_LONG.test(textOf(failed))),
    });
    if (answer.status !== 200) throw refusal(answer, shown, endpoint.keyEnv);
    const vectors = listedVectors(jsonOf(answer));
    const sound = vectors.length === input.length && vectors.every(isVector) &&
      vectors.every(({ length }) => length === vectors[0]!.length);
    if (sound) return vectors;
    throw new CtxError("embedding_error", `${shown} did not give one vector for each text`, {
      hint: "check that [embedding] names an embedding model, and the right provider",
    });
  }

  return async (input, signal) => {
    let vectors = await vectorsOf(input, signal);
    if (dims !== undefined && dimensions === undefined && vectors[0]!.length > dims) {
      dimensions = dims;
      vectors = await vectorsOf(input, signal).catch((error) => {
        if (error.code !== "input_refused") throw error;
        return vectors;
      });
    }
    const { length } = vectors[0]!;
    if (dims !== undefined && length !== dims) {
      throw new InputError("wrong_dims", `${model} gives ${length} dimensions, not ${dims}`, {
        hint: `set [embedding] dims = ${length}, or leave it out`,
      });
    }
    return vectors.map(unit);
  };
}
