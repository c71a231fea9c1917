// The runs that one run goes on from, and those that go on from it, as one conversation.
import { oneLine } from "../../base/text.ts";
import type { Workspace } from "../../config/workspace.ts";
import { recordOf } from "../../core/record.ts";
import { type Span, spans } from "../../core/spans.ts";
import { listRuns, type LoadedRun, loadRun } from "../../host/history.ts";
import { answerBlock, askedBlocks, imageBlocks } from "./blocks.ts";
import { prose } from "./markdown.ts";
import { shownStatus, stepOf } from "./run_view.ts";
import type { Exchange } from "./shapes.ts";

const MAX_BRANCHES = 50;

function workOf(span: Span, answer?: string): Exchange["work"] {
  const { kind, ended, status } = span;
  if (ended?.type === "model_responded") {
    const isAnswer = ended.text === answer && ended.calls.length === 0;
    return ended.text && !isAnswer ? [prose("", ended.text)] : [];
  }
  if (kind === "pause" || status === "approved") return [];
  return [stepOf(span), ...ended?.type === "tool_finished" ? imageBlocks(ended.images) : []];
}

/** A run as far as its event `until`, which is where the next one takes over. */
function exchangeOf({ state, live }: LoadedRun, until = state.events.length): Exchange {
  const record = recordOf(state, live);
  const { id, agent, model, created_at, error } = record;
  const isForked = until < state.events.length;
  const own = spans(state, live)
    .filter(({ depth, began, ended = began }) => depth === 0 && ended.sequence <= until);
  return {
    run: { id, agent, model, created_at, error: isForked ? null : error },
    status: shownStatus(record),
    asked: askedBlocks(state),
    work: own.flatMap((span) => workOf(span, isForked ? undefined : state.output?.text)),
    answer: isForked ? null : answerBlock(state),
    isForked,
    branches: [],
  };
}

/** The conversation up to the end of `run`, oldest first. */
export async function conversationUntil(workspace: Workspace, run: LoadedRun): Promise<Exchange[]> {
  const exchanges = [exchangeOf(run)];
  for (let pointer = run.state.start.continues; pointer;) {
    const earlier: LoadedRun = await loadRun(workspace, pointer.run);
    exchanges.unshift(exchangeOf(earlier, pointer.sequence));
    pointer = earlier.state.start.continues;
  }
  return exchanges;
}

/** The same, then the latest follow-up of each run in turn. The other follow-ups are its branches. */
export async function wholeConversation(workspace: Workspace, run: LoadedRun): Promise<Exchange[]> {
  const exchanges = await conversationUntil(workspace, run);
  let last = run;
  for (const [at, exchange] of exchanges.entries()) {
    const later = await listRuns(workspace, { continues: exchange.run.id, limit: MAX_BRANCHES });
    for (const { id } of later) {
      if (exchanges[at + 1]) break;
      const next = await loadRun(workspace, id);
      if (next.state.start.continues!.sequence < last.state.events.length) continue;
      exchanges.push(exchangeOf(last = next));
    }
    exchange.branches = later.filter(({ id }) => id !== exchanges[at + 1]?.run.id).reverse()
      .map((it) => ({ id: it.id, input: oneLine(it.input, 120), status: shownStatus(it) }));
  }
  return exchanges;
}
