// @ts-check
// The list of runs, and the search over it.
import { h } from "preact";
import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { usePoll } from "./api.js";
import { el, withValue } from "./dom.js";
import { ago, compact, cost, counted, dateTime, duration, unpriced, words } from "./format.js";
import { amend, runLink, usePlace, viewLink } from "./route.js";
import {
  badge,
  blank,
  chooser,
  command,
  failure,
  more,
  shownOf,
  useKeys,
  useNow,
} from "./widgets.js";

/** @typedef {import("../../lib/server/console/shapes.ts").RunLine} RunLine */
/** @typedef {import("./route.js").Query} Query */

const PAGE = 100;
/** A search starts once the typing has stopped for this long. */
const TYPING_MS = 150;
const STATUSES = [
  "running",
  "waiting_approval",
  "needs_reconciliation",
  "interrupted",
  "completed",
  "failed",
  "cancelled",
];

/** The start of a day in the reader's time zone, or of a day after it. @param {string | undefined} day */
function midnight(day, later = 0) {
  const date = new Date(`${day}T00:00`);
  date.setDate(date.getDate() + later);
  return date.toJSON() ?? undefined;
}

/** @param {string} text @param {string} search */
function highlighted(text, search) {
  const words = search.match(/[^\s"]+/g)?.slice(0, 20).map((word) =>
    word.replace(/[$-/?[-^{|}]/g, "\\$&")
  );
  if (!words) return text;
  return text.split(new RegExp(`(${words.join("|")})`, "i"))
    .map((part, at) => at % 2 ? el("mark", null, part) : part);
}

/** @param {{run: RunLine, depth: number, search: string, now: number}} props */
function Row({ run, depth, search, now }) {
  const { id, parent_id, agent, model, status, input, found, usage, changed, created_at } = run;
  const end = status === "running" ? now : Date.parse(run.updated_at);
  const when = ago(created_at, now);
  // A run that was cut short may have gone on after its last event.
  const isCut = status === "interrupted" || status === "needs_reconciliation";
  return useMemo(() =>
    el(
      "a.run-line",
      { href: runLink(id), "data-place": id, style: { "--depth": depth } },
      el("span.agent", { class: parent_id && "child" }, agent),
      el("span.state", null, badge(status)),
      el(
        "span.input",
        null,
        el("span", null, highlighted(input, search)),
        run.continues && el("span.chip.wide", null, "follow-up"),
        changed > 0 &&
          el(
            "span.chip",
            null,
            counted(changed, "file"),
            run.staged && el("span.wide", null, " staged"),
          ),
      ),
      el("span.muted.wide", null, model),
      el("span.number.wide", null, compact(usage.input_tokens + usage.output_tokens)),
      el("span.number.wide", { title: unpriced(usage) }, cost(usage)),
      el("span.number.wide", null, isCut && "≥ ", duration(end - Date.parse(created_at))),
      el("span.number.when", { title: dateTime(created_at) }, when),
      found && el("span.found.muted", null, "Answer: ", highlighted(found, search)),
    ), [run, depth, search, end, when]);
}

/** @param {{runs: RunLine[], search: string}} props */
function Table({ runs, search }) {
  const now = useNow(1000);
  const depths = new Map();
  const rows = runs.map((run) => {
    const depth = (depths.get(run.parent_id) ?? -1) + 1;
    depths.set(run.id, depth);
    return h(Row, { key: run.id, run, depth, search, now });
  });
  const heading = ["Agent", "Status", "Input", "Model", "Tokens", "Cost", "Time", "Started"]
    .map((name, index) => el(index > 3 ? "span.number" : "span", null, name));
  return el(".panel.run-list", null, el(".heading", { "aria-hidden": true }, heading), rows);
}

/** @param {{filter: Query}} props */
function Filters({ filter }) {
  /** @type {import("./source.js").Loaded<Record<"agents" | "models", string[]>>} */
  const { data: names } = usePoll("names", 10_000);
  const [typed, setTyped] = useState(filter.q ?? "");
  useLayoutEffect(() => setTyped(filter.q ?? ""), [filter.q]);
  useEffect(() => {
    if (typed === (filter.q ?? "")) return;
    const timer = setTimeout(() => amend({ q: typed, show: "", at: "" }), TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  const focus = (/** @type {string} */ selector) =>
    /** @type {HTMLElement | null} */ (document.querySelector(selector))?.focus();
  useKeys({ "/": () => focus("[type=search]") });
  const onKeyDown = (/** @type {KeyboardEvent} */ event) => {
    if (!["Escape", "Enter", "ArrowDown"].includes(event.key)) return;
    event.preventDefault();
    focus(".view-head h1");
    focus(".run-line");
  };

  const choose = (/** @type {string} */ key) => (/** @type {string} */ value) => {
    location.hash = viewLink("runs", { ...filter, q: typed, [key]: value });
  };
  /** @param {string} key @param {string} label @param {string} any @param {string[]} values */
  const choice = (key, label, any, values = [], text = (/** @type {string} */ it) => it) =>
    chooser(label, filter[key] ?? "", [
      ["", any],
      ...[...new Set([...values, filter[key] ?? ""])].filter(Boolean).map((it) => [it, text(it)]),
    ], choose(key));
  const day = (/** @type {string} */ key, /** @type {string} */ label) =>
    el(
      "label",
      null,
      label,
      el("input", {
        type: "date",
        value: filter[key] ?? "",
        max: "9999-12-31",
        // Each digit that is typed is a change, and none of them should be a step back.
        onChange: withValue((value) => amend({ [key]: value, show: "", at: "" })),
      }),
    );
  return el(
    ".filters",
    { role: "search" },
    el("input", {
      type: "search",
      placeholder: "Search inputs and answers, or paste a run's id",
      "aria-label": "Search runs",
      value: typed,
      onInput: withValue(setTyped),
      onKeyDown,
    }),
    choice("agent", "Agent", "All agents", names?.agents.toSorted()),
    choice("model", "Model", "All models", names?.models.toSorted()),
    choice("status", "Status", "Any status", STATUSES, words),
    day("from", "From"),
    day("to", "To"),
  );
}

/** @param {number} step */
function goToRow(step) {
  const rows = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".run-line")]);
  rows[Math.max(0, rows.findIndex((row) => row === document.activeElement) + step)]?.focus();
}

/** @param {{query: Query}} props */
export function RunsView({ query }) {
  const { q, agent, model, status, from, to } = query;
  const filter = { q, agent, model, status, from, to };
  const limit = shownOf(query, PAGE);
  const days = { since: midnight(from), until: midnight(to, 1) };
  const asked = viewLink("runs", { q, agent, model, status, ...days, limit: String(limit) });
  /** @type {import("./source.js").Loaded<RunLine[]>} */
  const { data: runs, error, isStale } = usePoll(asked.slice(2), 1000);
  usePlace(runs && !isStale && JSON.stringify(filter));
  useKeys({ j: () => goToRow(1), k: () => goToRow(-1) });

  const isFiltered = Object.values(filter).some(Boolean);
  const nothing = () =>
    isFiltered ? blank("No run matches") : blank(
      "No runs yet",
      el("p", null, "Start one in a terminal. It appears here as it goes."),
      command('ctx agent run NAME "your question" --approvals wait'),
    );
  return [
    el(
      ".view-head",
      null,
      el("h1", { tabIndex: -1 }, "Runs"),
      isFiltered && el("a", { href: "#/runs" }, "Show all runs"),
    ),
    h(Filters, { filter }),
    failure(error),
    runs && (runs.length ? h(Table, { runs, search: q ?? "" }) : !isStale && nothing()),
    runs && (runs.length >= limit || (isStale && runs.length >= PAGE)) &&
    more("Show older runs", limit + PAGE),
  ];
}
