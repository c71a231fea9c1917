// @ts-check
// Batches, and one batch as a table of cases by model.
import { usePoll } from "./api.js";
import { el } from "./dom.js";
import { cost, counted, dateTime, duration, number, unpriced } from "./format.js";
import { hereLink, runLink, usePlace, viewLink } from "./route.js";
import { blank, command, failure, more, shownOf, table, toneOf } from "./widgets.js";

/** @typedef {import("../../lib/server/console/shapes.ts").BatchLine} BatchLine */
/** @typedef {import("../../lib/server/console/shapes.ts").BatchTable} BatchTable */
/** @typedef {BatchTable["rows"][number]["cells"][number]} Cell */
/** @typedef {import("./route.js").Query} Query */

const PAGE = 100;
const MARKS = { passed: "✓", failed: "✕", waiting: "◷", unfinished: "…" };
const FILTERS = { "": "All cases", "failed": "Not passed", "different": "Results differ" };

/** @param {{passed: number, failed: number}} tally @param {number} total */
function meter({ passed, failed }, total) {
  const part = (/** @type {string} */ tone, /** @type {number} */ count) =>
    el("span", { class: tone, style: { width: `${100 * count / total}%` } });
  return el(".meter", { "aria-hidden": true }, part("good", passed), part("bad", failed));
}

/** @param {{query: Query}} props */
export function BatchesView({ query }) {
  const limit = shownOf(query, PAGE);
  /** @type {import("./source.js").Loaded<BatchLine[]>} */
  const { data, error } = usePoll(`batches?limit=${limit}`, 2000);
  const rows = data?.map((batch) => {
    const path = `batches/${encodeURIComponent(batch.id)}`;
    return [
      el("a", { href: viewLink(path) }, batch.id),
      dateTime(batch.started),
      [meter(batch, batch.runs), `${number(batch.passed)} of ${number(batch.runs)}`],
      batch.failed > 0 &&
      el("a.bad", { href: viewLink(path, { only: "failed" }) }, `${number(batch.failed)} failed`),
    ];
  });
  return el(
    ".narrow",
    null,
    el(".view-head", null, el("h1", null, "Batches")),
    failure(error),
    rows && (rows.length ? table(["Batch", "Started", "Passed", "Failed"], rows, "batches") : blank(
      "No batches yet",
      el("p", null, "Run an agent over a file of cases, and compare its models here."),
      command("ctx agent batch NAME cases.jsonl"),
    )),
    rows?.length === limit && more("Show older batches", limit + PAGE),
  );
}

/** One case on one model: a link to each run, and why those that failed did. @param {Cell} results */
function cell(results) {
  const reasons = new Set(results.flatMap(({ failures }) => failures));
  const answer = results.find(({ outcome, output }) => outcome === "failed" && output)?.output;
  const links = results.map(({ run_id, outcome }, at) =>
    el(
      "a.outcome",
      {
        href: run_id ? runLink(run_id, { tab: "conversation" }) : undefined,
        class: toneOf(outcome),
        "aria-label": results.length > 1 ? `${outcome}, try ${at + 1}` : outcome,
      },
      MARKS[outcome],
      results.length === 1 && ` ${outcome}`,
    )
  );
  return [
    el(".row", null, results.length ? links : el("span.muted", null, "not started")),
    [...reasons].map((reason) => el("p.small", null, reason)),
    answer && el("p.small.muted.clamped", null, `Answer: ${answer}`),
  ];
}

/** @param {BatchTable["summary"]["models"][number]} tally */
function columnHead(tally) {
  const { model, passed, total, usage, duration_ms } = tally;
  const figures = [
    `${number(passed)} of ${number(total)} passed`,
    [cost(usage), unpriced(usage)].filter(Boolean).join(" "),
    `${duration(duration_ms / total)} a run`,
  ];
  return [
    el("b", null, model),
    meter(tally, total),
    el("p", null, figures.filter(Boolean).join(" · ")),
  ];
}

/** @param {{id: string, query: Query}} props */
export function BatchView({ id, query }) {
  const { only = "" } = query;
  const limit = shownOf(query, PAGE);
  /** @type {import("./source.js").Loaded<BatchTable>} */
  const { data, error, isStale } = usePoll(
    `batches/${encodeURIComponent(id)}?${new URLSearchParams({ only, limit: String(limit) })}`,
    2000,
  );
  usePlace(data && !isStale && `only ${only}`);
  if (!data) return failure(error);
  const { summary, rows, total } = data;
  const filters = Object.entries(FILTERS).map(([name, label]) =>
    el("a", { href: hereLink({ only: name }), "aria-current": name === only && "page" }, label)
  );
  return [
    el(
      ".view-head",
      null,
      el("h1", null, summary.batch),
      el("span.muted", null, counted(total, "case")),
      el("nav.segments", { "aria-label": "Cases" }, filters),
    ),
    failure(error),
    table(
      ["Case", ...summary.models.map(columnHead)],
      rows.map(({ id, cells }) => [id, ...cells.map(cell)]),
      "cases",
      rows.map(({ id }) => id),
    ),
    total === 0 && blank("No case matches"),
    total > rows.length && more("Show more cases", limit + PAGE),
  ];
}
