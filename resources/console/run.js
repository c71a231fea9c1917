// @ts-check
// One run. The console and the report both show this; a report passes no way to act or to leave.
import { h } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { axisOf } from "./axis.js";
import { Conversation } from "./conversation.js";
import { el } from "./dom.js";
import { compact, cost, dateTime, duration, number, unpriced, words } from "./format.js";
import { pendingCards } from "./pending.js";
import { Changes } from "./review.js";
import { story } from "./review_notes.js";
import { amend, hereLink, viewLink } from "./route.js";
import { useLinkTo } from "./source.js";
import { Overview, StepPanel } from "./step.js";
import { Timeline } from "./timeline.js";
import { badge, command, facts, runFault } from "./widgets.js";

/** @typedef {import("../../lib/server/console/shapes.ts").RunView} RunView */
/** @typedef {import("./route.js").Query} Query */
/** @typedef {import("./dom.js").Children} Children */

const TABS = { conversation: "Conversation", changes: "Changes", timeline: "Timeline" };

/** What a reader most likely came for. @param {RunView} view */
function firstTab({ run, live, pending }) {
  if (live || pending.length) return "timeline";
  return run.staged && run.changes.length ? "changes" : run.continues ? "conversation" : "timeline";
}

/** @param {{view: RunView, end: number, waited: number}} props */
function Head({ view: { run, status, steps, live }, end, waited }) {
  const linkTo = useLinkTo();
  const { id, agent, model, usage, parent_id, continues, batch } = run;
  const related = (/** @type {string} */ how, /** @type {string | null} */ other) =>
    other &&
    el(
      "span",
      null,
      how,
      el(linkTo ? "a.id" : "code", { href: linkTo?.(other) }, other.slice(0, 8)),
    );
  const cached = usage.cached_input_tokens ? ` (${compact(usage.cached_input_tokens)} cached)` : "";
  const start = Date.parse(run.created_at);
  const endsUnknown = !live && steps.some((step) => step.length === "unknown" && step.end === end);
  const mayHaveWorked = steps.some(({ length }) => length === "at most");
  return el(
    "header.run-head",
    null,
    el(
      "div",
      null,
      el(
        ".row",
        null,
        el("h1", { tabIndex: -1, "data-home": true }, agent),
        el("span", { role: "status" }, badge(status)),
        run.staged && el("span.chip", { title: "It works on a private copy" }, "staged"),
      ),
      el(
        "p.row.muted",
        null,
        el("code", null, id),
        el("time", null, dateTime(start)),
        el("span", null, `model ${model}`),
        related("child of ", parent_id),
        related("goes on from ", continues),
        batch && el(
          linkTo ? "a" : "span",
          { href: linkTo && viewLink(`batches/${encodeURIComponent(batch.id)}`) },
          `case ${batch.case} of ${batch.id}`,
        ),
      ),
    ),
    facts([
      ["Elapsed", `${endsUnknown ? "≥ " : ""}${duration(end - start)}`],
      ["Waiting", waited >= 100 && `${mayHaveWorked ? "≤ " : ""}${duration(waited)}`],
      ["Turns", number(usage.model_turns)],
      ["Tokens in", compact(usage.input_tokens) + cached],
      ["Tokens out", compact(usage.output_tokens)],
      ["Cost", usage.cost_usd !== null && [cost(usage), el("small.warn", null, unpriced(usage))]],
    ], "stats"),
  );
}

/** @param {RunView} view */
function resumeNotice({ resume, pending }) {
  const next = pending.length ? "Once the call above is settled, go" : "Go";
  return resume &&
    el(
      ".notice.resume",
      null,
      el("p", null, `ctx has stopped here. ${next} on with`),
      command(resume),
    );
}

/**
 * @param {{view: RunView, query: Query, now: number, settle?: import("./pending.js").Settle,
 *   refused?: Children, actions?: Children, moving?: import("./review.js").Moving}} props
 */
export function RunPage({ view, query, now, settle, refused, actions, moving }) {
  const { run, steps, live, status, pending } = view;
  const linkTo = useLinkTo();
  // Chosen once, so that the page stays put while the run goes on.
  const [usual] = useState(() => firstTab(view));
  const tab = query.tab && query.tab in TABS ? query.tab : query.step ? "timeline" : usual;
  useEffect(() => void (document.title = `${run.agent}: ${words(status)} · ctx`), [status]);

  const start = Date.parse(run.created_at);
  const goesOn = live || steps.some((step) => step.end === null);
  const end = Math.max(Date.parse(run.updated_at), goesOn ? now : 0);
  const axis = useMemo(() => axisOf(steps, start, end), [steps, end]);
  const step = steps.find(({ id }) => id === query.step);
  const select = (/** @type {string | undefined} */ step) => amend({ tab: "timeline", step });
  // These two can be large, and the clock changes nothing in them.
  const conversation = useMemo(() => h(Conversation, { id: run.id }), []);
  const changes = useMemo(() => h(Changes, { live, status, moving, story: story(view) }), [
    live,
    status,
  ]);

  const tabs = Object.entries(TABS).map(([name, label]) =>
    el(
      "a",
      { href: hereLink({ tab: name }), "aria-current": name === tab && "page" },
      label,
      name === "changes" && run.changes.length > 0 &&
        el("span.tally", null, number(run.changes.length)),
    )
  );
  return el(
    ".run",
    null,
    h(Head, { view, end, waited: axis.waited }),
    status !== "cancelled" && runFault(run.error),
    refused,
    pendingCards(pending, settle, ({ run_id }) => run_id === run.id ? undefined : linkTo?.(run_id)),
    resumeNotice(view),
    el(".run-tabs", null, el("nav.tabs", { "aria-label": "Parts of the run" }, tabs), actions),
    tab === "conversation" ? conversation : tab === "changes" ? changes : el(
      ".split",
      null,
      h(Timeline, { steps, axis, now: end, span: end - start, live, query, select }),
      step
        ? h(StepPanel, { step, now: end, close: () => select(undefined) })
        : h(Overview, { view }),
    ),
  );
}
