import { oneLine } from "../../base/text.ts";
import { spans } from "../../core/spans.ts";
import { withRunning } from "../../host/decisions.ts";
import { type HistoryOptions, listRuns, loadRun } from "../../host/history.ts";
import { artifactContent, type ChildRun, inspection } from "../../host/inspect.ts";
import type { Handler } from "../command.ts";
import {
  bold,
  columns,
  dim,
  note,
  print,
  printJson,
  printPart,
  printTable,
  type Text,
} from "../terminal.ts";
import { citationsText, costText, statusText, usageText, waitingText } from "./run_text.ts";
import { spanRow } from "./timeline.ts";

export const history: Handler = async (call) => {
  const filter: HistoryOptions = Object.fromEntries(
    ["agent", "status", "model", "batch", "search", "since", "until", "after"]
      .filter((name) => call.text(name) !== undefined).map((name) => [name, call.text(name)]),
  );
  const runs = await listRuns(call.workspace, { ...filter, limit: call.number("limit") });
  if (call.json) return printJson(runs);
  if (runs.length === 0) {
    if (Object.keys(filter).length) return note("No run matches.");
    return note("There are no runs yet. Start one with `ctx agent run NAME INPUT`.");
  }
  printTable(
    ["RUN", "STARTED (UTC)", "AGENT", "MODEL", "STATUS", "TURNS", "COST", "INPUT"],
    runs.map(({ id, created_at, parent_id, agent, model, status, usage, input }) => [
      id,
      created_at.slice(0, 16).replace("T", " "),
      parent_id ? `└ ${agent}` : agent,
      model,
      statusText(status),
      String(usage.model_turns),
      costText(usage),
      oneLine(input, 40),
    ]),
  );
};

function treeRows(children: readonly ChildRun[], depth: number): Text[][] {
  return children.flatMap(({ agent, status, own_usage, id, children }) => [
    [`${"  ".repeat(depth)}└ ${agent}`, statusText(status), usageText(own_usage), dim(id)],
    ...treeRows(children, depth + 1),
  ]);
}

export const inspect: Handler = async (call) => {
  const loaded = await loadRun(call.workspace, call.args[0]!);
  const artifact = call.number("artifact");
  if (artifact !== undefined) {
    const content = artifactContent(loaded, artifact);
    return call.json ? printJson({ id: artifact, content }) : printPart(content);
  }
  const found = inspection(loaded, {
    afterSequence: call.number("after-sequence"),
    limit: call.number("limit"),
  });
  found.run = withRunning(call.workspace, found.run);
  if (call.json) return printJson(found);

  const { run, own_usage, events, children, next_after_sequence: next } = found;
  print(bold(run.agent), "  ", statusText(run.status), "  ", usageText(run.usage));
  print(
    dim(
      `run ${run.id}, started ${run.created_at}${
        run.parent_id ? `, a child of ${run.parent_id}` : ""
      }\n`,
    ),
  );
  const onPage = new Set(events.map(({ sequence }) => sequence));
  const steps = spans(loaded.state, loaded.live)
    .filter(({ depth, began }) => depth === 0 && onPage.has(began.sequence));
  const { continues } = loaded.state.start;
  if (continues) {
    print(dim(`It goes on from event ${continues.sequence} of the run ${continues.run}.`));
  }
  print(dim("Input: "), oneLine(run.input, 110));
  print(columns(steps.map((span) => spanRow(span, found.artifacts))));
  print(
    next === null ? statusText(run.status) : dim(`More events follow: --after-sequence ${next}`),
  );
  if (children.length) {
    print("\n", bold("Agents"));
    print(
      columns([
        [run.agent, statusText(run.status), usageText(own_usage), dim(run.id)],
        ...treeRows(children, 0),
      ], "  "),
    );
  }
  if (run.pending.length) print("\n", waitingText(call.ctx, run));
  if (run.output !== null) print("\n", bold("Output"), "\n", run.output);
  const cited = citationsText(run);
  if (cited) print("\n", cited);
  if (run.error) {
    print(
      "\n",
      bold("Error"),
      "\n",
      run.error.message,
      run.error.hint ? `\nhint: ${run.error.hint}` : "",
    );
  }
};
