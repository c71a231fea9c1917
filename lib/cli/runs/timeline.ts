import { byteCount, count, oneLine } from "../../base/text.ts";
import type { CallResult } from "../../core/events.ts";
import type { Span } from "../../core/spans.ts";
import type { Artifact } from "../../host/inspect.ts";
import { bold, cyan, dim, green, join, red, type Text, yellow } from "../terminal.ts";

/** The start of a call's result, on one line. */
export function resultText({ status, output, truncated }: CallResult): Text {
  if (status !== "ok") return join(["← ", red(oneLine(output, 110))]);
  const size = `${count(byteCount(output), "byte")}${truncated ? ", cut" : ""}`;
  return dim(`← ${size}: ${oneLine(output, 70)}`);
}

function outcomeText({ ended, status, tokens }: Span, artifacts: readonly Artifact[]): Text {
  const artifact = artifacts.find(({ id }) => id === ended?.sequence);
  if (artifact) return dim(`← ${artifact.bytes} bytes, artifact ${artifact.id}`);
  if (status !== "ok") {
    return (status === "approved" ? green : status === "error" ? red : yellow)(status);
  }
  if (ended?.type === "tool_finished") return resultText(ended);
  return tokens ? dim(`(${count(tokens, "token")})`) : "";
}

/** One step of a run as a row of its timeline. */
export function spanRow(span: Span, artifacts: readonly Artifact[]): Text[] {
  const { kind, title, summary, began } = span;
  return [
    dim(String(began.sequence).padStart(4)),
    dim(`${(began.active_ms / 1000).toFixed(2)}s`),
    kind === "model"
      ? cyan(title)
      : kind === "tool" || kind === "agent"
      ? bold(`→ ${title}`)
      : title,
    join([oneLine(summary, 100), outcomeText(span, artifacts)].filter(Boolean), "  "),
  ];
}
