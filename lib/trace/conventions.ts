// A run's spans in the words of OpenTelemetry's conventions for generative AI. What anyone wrote,
// the message of an error too, is content, and is left out unless it is asked for.
import { sha256Hex } from "../base/hash.ts";
import { isObject, own } from "../base/json.ts";
import { headBytes } from "../base/text.ts";
import { recordOf } from "../core/record.ts";
import { type Span, spans } from "../core/spans.ts";
import type { RunState } from "../core/state.ts";
import type { Identity } from "../resolve/identity.ts";

/** Collectors refuse a large request, and the journal has the rest. */
const MAX_TEXT_BYTES = 16_384;

type Attributes = Record<string, string | number | boolean | string[] | undefined>;

/** One span, ready for the SDK. Its ids follow from the run, so sending it again gives the same. */
export interface TraceSpan {
  traceId: string;
  id: string;
  parentId?: string;
  name: string;
  /** Whether it is a request to another service. */
  isClient?: boolean;
  /** Unix milliseconds. */
  start: number;
  end: number;
  attributes: Attributes;
  error?: { type: string; message?: string };
}

/** A whole tree, and what to say of it. */
export interface Traced {
  root: RunState;
  plan: Identity;
  live: boolean;
  /** Whether to include inputs, answers, arguments and results. */
  content: boolean;
}

type Described = Pick<TraceSpan, "name" | "attributes" | "error" | "isClient">;

/** The sequence of a run's own span is 1, that of its start. */
function spanId(run: RunState, sequence = 1, kind = "agent"): string {
  return sha256Hex(`${run.id} ${sequence} ${kind}`).slice(0, 16);
}

function cut(text: string): string {
  const head = headBytes(text, MAX_TEXT_BYTES);
  return head.length < text.length ? `${head}…` : text;
}

function message(role: string, text: string, more: object = {}, calls: object[] = []): string {
  const parts = [...text ? [{ type: "text", content: cut(text) }] : [], ...calls];
  return JSON.stringify([{ role, parts, ...more }]);
}

function modelAttributes({ plan }: Traced, { start }: RunState): Attributes {
  const settings = own(plan.agents, start.agent)?.model;
  const { provider, model } = isObject(settings) ? settings : {};
  return {
    "gen_ai.provider.name": provider === "openai-chat" ? "openai" : String(provider),
    "gen_ai.request.model": String(model ?? start.alias),
  };
}

function agentSpan(traced: Traced, run: RunState): Described {
  const { agent, model, status, input, output, error, usage, batch } = recordOf(run, traced.live);
  return {
    name: `invoke_agent ${agent}`,
    attributes: {
      "gen_ai.operation.name": "invoke_agent",
      ...modelAttributes(traced, run),
      "gen_ai.tool.call.id": run.start.parent_call_id,
      "ctx.run.id": run.id,
      "ctx.run.status": status,
      "ctx.run.model": model,
      // Not under gen_ai.usage, which a backend sums over all spans.
      "ctx.run.input_tokens": usage.input_tokens,
      "ctx.run.output_tokens": usage.output_tokens,
      "ctx.run.cost_usd": usage.cost_usd ?? undefined,
      "ctx.batch.id": batch?.id,
      "ctx.batch.case": batch?.case,
      ...traced.content && {
        "gen_ai.input.messages": message("user", input),
        "gen_ai.output.messages": output === null
          ? undefined
          : message("assistant", output, { finish_reason: "stop" }),
      },
    },
    error: error ? { type: error.code, message: error.message } : undefined,
  };
}

const FINISH_REASONS = { end: "stop", length: "length", refusal: "content_filter" };

function chatSpan(traced: Traced, { run, ended, cost }: Span): Described {
  const usage = ended && "usage" in ended ? ended.usage : undefined;
  const response = ended?.type === "model_responded" ? ended : undefined;
  const finish_reason = response?.calls.length ? "tool_call" : FINISH_REASONS[response?.stop!];
  const calls = response?.calls.map(({ id, name, arguments: given }) => (
    { type: "tool_call", id, name, arguments: cut(given) }
  ));
  const model = modelAttributes(traced, run);
  return {
    name: `chat ${model["gen_ai.request.model"]}`,
    isClient: true,
    attributes: {
      "gen_ai.operation.name": "chat",
      ...model,
      "gen_ai.response.finish_reasons": response && [finish_reason],
      "gen_ai.usage.input_tokens": usage?.input_tokens,
      "gen_ai.usage.cache_read.input_tokens": usage?.cached_input_tokens,
      "gen_ai.usage.cache_write.input_tokens": usage?.cache_write_tokens,
      "gen_ai.usage.output_tokens": usage?.output_tokens,
      "ctx.cost_usd": cost,
      "gen_ai.output.messages": traced.content && response
        ? message("assistant", response.text, { finish_reason }, calls)
        : undefined,
    },
  };
}

function toolSpan({ content, plan }: Traced, { title, run, began, ended }: Span): Described {
  // A name that a model made up is content too.
  const isKnown = began.type !== "tool_finished" || own(plan.tools, `${run.start.agent}/${title}`);
  const name = isKnown || content ? title : "unknown";
  return {
    name: `execute_tool ${name}`,
    attributes: {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": name,
      "gen_ai.tool.call.id": "call_id" in began ? began.call_id : undefined,
      ...content && began.type === "tool_started" &&
        { "gen_ai.tool.call.arguments": cut(JSON.stringify(began.arguments)) },
      ...content && ended?.type === "tool_finished" &&
        { "gen_ai.tool.call.result": cut(ended.output) },
    },
  };
}

function stepSpan(traced: Traced, span: Span): Described {
  const { kind, title, began, status, summary } = span;
  const name = began.type === "approval_requested" ? `approval ${began.tool}` : title.toLowerCase();
  const described = kind === "model"
    ? chatSpan(traced, span)
    : kind === "tool"
    ? toolSpan(traced, span)
    : { name, attributes: {} };
  const failed = ["error", "unknown"].includes(status) || (status === "denied" && kind === "tool");
  return {
    ...described,
    attributes: { ...described.attributes, "ctx.status": status },
    error: failed ? { type: status, message: summary } : undefined,
  };
}

/** The root's span, then those of the timeline. One that goes on ends at the tree's last event. */
export function traceOf(traced: Traced): TraceSpan[] {
  const { root, live, content } = traced;
  const last = Date.parse(recordOf(root).updated_at);
  const placed = (run: RunState, { attributes, error, ...rest }: Described) => ({
    ...rest,
    traceId: root.id.replaceAll("-", ""),
    attributes: {
      ...attributes,
      "gen_ai.agent.name": run.start.agent,
      "gen_ai.conversation.id": root.id,
      "error.type": error?.type,
    },
    error: error && { type: error.type, message: content ? error.message : undefined },
  });
  const steps = spans(root, live).map((span) => {
    const { run, child, began, kind, start, end } = span;
    return {
      ...child ? placed(child, agentSpan(traced, child)) : placed(run, stepSpan(traced, span)),
      id: child ? spanId(child) : spanId(run, began.sequence, kind),
      parentId: spanId(run),
      start,
      end: end ?? last,
    };
  });
  const whole = { id: spanId(root), start: Date.parse(root.start.at), end: last };
  return [{ ...placed(root, agentSpan(traced, root)), ...whole }, ...steps];
}
