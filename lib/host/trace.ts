// Sending a stored run's trace.
import { InputError } from "../base/errors.ts";
import type { Workspace } from "../config/workspace.ts";
import { rootOf } from "../core/state.ts";
import { sendSpans, tracesUrl, urlFromEnvironment } from "../trace/collector.ts";
import { traceOf } from "../trace/conventions.ts";
import { loadRun } from "./history.ts";

/** Where to send a trace, and how much of it. */
export interface TraceOptions {
  /** By default `OTEL_EXPORTER_OTLP_ENDPOINT`, or else `[trace] endpoint`. */
  endpoint?: string;
  /** Includes inputs, answers, arguments and results. */
  content?: boolean;
  signal?: AbortSignal;
}

/** What a collector took. */
export interface SentTrace {
  /** The root of the tree. */
  run_id: string;
  trace_id: string;
  spans: number;
  endpoint: string;
}

/** Sends the spans of the whole tree that a run belongs to, over OTLP. */
export async function traceRun(
  workspace: Workspace,
  id: string,
  { endpoint, content = false, signal }: TraceOptions = {},
): Promise<SentTrace> {
  const configured = workspace.config.trace.endpoint;
  const url = endpoint !== undefined
    ? tracesUrl(endpoint)
    : urlFromEnvironment() ?? (configured ? tracesUrl(configured) : undefined);
  if (!url) {
    throw new InputError("usage", "there is no collector to send the trace to", {
      hint: "give --endpoint http://127.0.0.1:4318, or set OTEL_EXPORTER_OTLP_ENDPOINT",
    });
  }
  const { state, live, plan } = await loadRun(workspace, id);
  const root = rootOf(state);
  const spans = traceOf({ root, live, plan, content });
  await sendSpans(url, spans, { retries: 1, signal });
  const sent = { spans: spans.length, endpoint: url.origin + url.pathname };
  return { run_id: root.id, trace_id: spans[0]!.traceId, ...sent };
}
