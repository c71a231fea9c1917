// Sending spans over OTLP. The SDK makes and encodes them, and they leave as every request of ctx
// does: with the system's certificates, past a proxy to this machine, and after no redirect.
import { ROOT_CONTEXT, SpanKind, SpanStatusCode, trace, TraceFlags } from "@opentelemetry/api";
import { millisToHrTime, parseKeyPairsIntoRecord } from "@opentelemetry/core";
import { JsonTraceSerializer, ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { type ReadableSpan, TracerProvider } from "@opentelemetry/sdk-trace";
import { optionalEnv } from "../base/env.ts";
import { CtxError, InputError } from "../base/errors.ts";
import { MIB } from "../base/files.ts";
import { count } from "../base/text.ts";
import { VERSION } from "../base/version.ts";
import { requesting, send } from "../retrieval/http.ts";
import type { TraceSpan } from "./conventions.ts";

const PATH = "/v1/traces";
const TIMEOUT_MS = 10_000;
/** Under the 4 MB that the strictest collectors take. */
const REQUEST_BYTES = MIB;

/** A variable of the OTLP exporter. The one for traces comes before the general one. */
function setting(name: string): string | undefined {
  return optionalEnv(`OTEL_EXPORTER_OTLP_TRACES_${name}`) ||
    optionalEnv(`OTEL_EXPORTER_OTLP_${name}`);
}

/** Where a collector at `endpoint` takes traces. `isWhole` says that it has its path. */
export function tracesUrl(endpoint: string, isWhole = false): URL {
  const url = URL.parse(endpoint);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new InputError("usage", "the collector's endpoint is not a plain URL of HTTP", {
      hint: "give one such as http://127.0.0.1:4318, and any key in OTEL_EXPORTER_OTLP_HEADERS",
    });
  }
  const path = url.pathname.replace(/\/+$/, "");
  if (!isWhole) url.pathname = path.endsWith(PATH) ? path : path + PATH;
  return url;
}

export function urlFromEnvironment(): URL | undefined {
  const endpoint = setting("ENDPOINT");
  if (endpoint) return tracesUrl(endpoint, !!optionalEnv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"));
}

function recorded(all: readonly TraceSpan[]): ReadableSpan[] {
  const ended: ReadableSpan[] = [];
  let current: TraceSpan;
  const given = parseKeyPairsIntoRecord(optionalEnv("OTEL_RESOURCE_ATTRIBUTES"));
  const name = optionalEnv("OTEL_SERVICE_NAME") || given["service.name"] || "ctx";
  const nothing = () => Promise.resolve();
  const tracer = new TracerProvider({
    resource: resourceFromAttributes({
      "service.version": VERSION,
      ...given,
      "service.name": name,
    }),
    idGenerator: { generateTraceId: () => current.traceId, generateSpanId: () => current.id },
    spanProcessors: [
      { onStart() {}, onEnd: (span) => ended.push(span), forceFlush: nothing, shutdown: nothing },
    ],
  }).getTracer("ctx", VERSION);
  for (current of all) {
    const { traceId, parentId, name, isClient, start, end, attributes, error } = current;
    const parent = parentId && { traceId, spanId: parentId, traceFlags: TraceFlags.SAMPLED };
    const span = tracer.startSpan(name, {
      kind: isClient ? SpanKind.CLIENT : SpanKind.INTERNAL,
      startTime: millisToHrTime(start),
      attributes,
    }, parent ? trace.setSpanContext(ROOT_CONTEXT, parent) : ROOT_CONTEXT);
    if (error) span.setStatus({ code: SpanStatusCode.ERROR, message: error.message });
    span.end(millisToHrTime(end));
  }
  return ended;
}

/** At least one part, which may be empty. */
function* partsOf(all: readonly TraceSpan[]): Generator<TraceSpan[]> {
  let [from, size] = [0, 0];
  for (const [at, span] of all.entries()) {
    if (size >= REQUEST_BYTES) {
      yield all.slice(from, at);
      [from, size] = [at, 0];
    }
    size += JSON.stringify(span).length * 2;
  }
  yield all.slice(from);
}

function headersFor(type: string): Headers {
  try {
    return new Headers({ ...parseKeyPairsIntoRecord(setting("HEADERS")), "content-type": type });
  } catch {
    // The platform's message would quote the key.
    throw new InputError("usage", "OTEL_EXPORTER_OTLP_HEADERS holds what no header can", {
      hint: "write it like authorization=Bearer%20KEY,other=value",
    });
  }
}

/** Throws unless the collector took all of the spans. */
export async function sendSpans(
  url: URL,
  spans: readonly TraceSpan[],
  options: { retries: number; signal?: AbortSignal },
): Promise<void> {
  const [serializer, type] = setting("PROTOCOL") === "http/protobuf"
    ? [ProtobufTraceSerializer, "application/x-protobuf"]
    : [JsonTraceSerializer, "application/json"];
  const headers = headersFor(type);
  const refused = (why: string) =>
    new CtxError("trace_refused", `the collector at ${url.host} ${why}`, {
      hint:
        "check that this is its port for OTLP over HTTP, usually 4318, and that any key is in " +
        "OTEL_EXPORTER_OTLP_HEADERS; some need OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf",
    });
  for (const part of partsOf(spans)) {
    const body = serializer.serializeRequest(recorded(part)) as Uint8Array<ArrayBuffer>;
    const answer = await send(
      url.href,
      requesting(() => new Request(url, { method: "POST", headers, body })),
      { ...options, timeoutMs: TIMEOUT_MS, maxBytes: MIB },
    );
    if (answer.status >= 300) throw refused(`answered ${answer.status}`);
    const said = await Promise.try(() => serializer.deserializeResponse(answer.body))
      .catch(() => undefined);
    const rejected = Number(said?.partialSuccess?.rejectedSpans ?? 0);
    if (rejected) {
      throw refused(`rejected ${count(rejected, "span")}: ${said!.partialSuccess!.errorMessage}`);
    }
  }
}
