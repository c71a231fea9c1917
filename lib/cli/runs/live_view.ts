import { count, oneLine } from "../../base/text.ts";
import type { CommittedEvent, DriveOptions, Progress } from "../../host/runs.ts";
import {
  bold,
  dim,
  join,
  note,
  print,
  printJson,
  printPart,
  progress,
  type Text,
  warn,
  yellow,
} from "../terminal.ts";
import { waitingText } from "./run_text.ts";
import { resultText } from "./timeline.ts";

/** The line that tells of an event as it happens, for the few that a person wants to follow. */
function liveText(event: CommittedEvent): Text | undefined {
  switch (event.type) {
    case "tool_started":
      return join(["→ ", bold(event.tool), " ", oneLine(JSON.stringify(event.arguments), 110)]);
    case "tool_finished":
      return resultText(event);
    case "preparation_finished":
      return `${event.call_id} is ready`;
    case "context_compacted":
      if (event.call_ids.length === 0) return;
      return dim(
        `shortened ${count(event.call_ids.length, "old result")} to fit the model's window`,
      );
    case "context_summarized":
      return dim("summarized the older turns to fit the model's window");
    case "budget_warned":
      return yellow(`${event.budget} is nearly spent; the model is told to conclude`);
    case "output_rejected":
      return yellow(oneLine(event.feedback, 110));
  }
}

/** What the user sees while a run goes on: events as JSON, or on a terminal its calls and its answer. */
export class LiveView implements Pick<DriveOptions, "onEvent" | "onProgress"> {
  readonly #ctx: string;
  readonly #events: boolean;
  readonly #showsCalls: boolean;
  readonly #streams: boolean;
  readonly #depths = new Map<string, number>();
  #rootId: string | undefined;
  #lineOpen = false;
  /** The text of the root's latest response, as far as it was streamed. */
  streamed = "";

  constructor({ json, events, ctx }: { json: boolean; events: boolean; ctx: string }) {
    this.#ctx = ctx;
    this.#events = events;
    this.#showsCalls = !events && Deno.stderr.isTerminal();
    this.#streams = !events && !json && Deno.stdout.isTerminal();
  }

  /** Ends a line of streamed text, before anything else is printed. */
  settle(): void {
    progress("");
    if (this.#lineOpen) print();
    this.#lineOpen = false;
  }

  onEvent = (event: CommittedEvent): void => {
    this.#rootId ??= event.run_id;
    if (this.#events) return printJson(event, 0);
    if (!this.#showsCalls && !this.#streams) return;
    this.settle();
    if (event.type === "model_requested") this.streamed = "";
    if (event.type === "run_started" && event.parent_id) {
      this.#depths.set(event.run_id, (this.#depths.get(event.parent_id) ?? 0) + 1);
    }
    if (!this.#showsCalls) return;
    const indent = "  ".repeat(this.#depths.get(event.run_id) ?? 0);
    const text = liveText(event);
    if (text) note(indent, text);
    if (event.type === "model_requested") progress(`${indent}${event.agent} is thinking…`);
  };

  onProgress = (update: Progress): void => {
    if (update.type === "text") {
      if (!this.#streams || update.run_id !== this.#rootId || !update.delta) return;
      if (!this.streamed) progress("");
      printPart(update.delta);
      this.streamed += update.delta;
      this.#lineOpen = !update.delta.endsWith("\n");
      return;
    }
    this.settle();
    if (update.type === "refreshing") progress(`refreshing ${update.sources.join(", ")}…`);
    else if (update.type === "warning") warn(update.message);
    else if (update.type === "waiting") {
      note(
        waitingText(this.#ctx, { id: this.#rootId!, pending: [update.call] }),
        "\nWaiting for a decision…",
      );
    } else {
      this.streamed = "";
      note(dim(`${update.reason}; trying again in ${(update.wait_ms / 1000).toFixed(1)} s`));
    }
  };
}
