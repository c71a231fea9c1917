// @ts-check
// The panel beside the timeline: the selected step, or else the run's input and answer.
import { h } from "preact";
import { useEffect, useState } from "preact/hooks";
import { blocks } from "./blocks.js";
import { el } from "./dom.js";
import { dateTime, timeOf } from "./format.js";
import { useLinkTo, usePart } from "./source.js";
import { badge, facts, failure } from "./widgets.js";

/** @typedef {import("../../lib/server/console/shapes.ts").Step} Step */
/** @typedef {import("../../lib/server/console/shapes.ts").StepDetail} StepDetail */
/** @typedef {import("../../lib/server/console/shapes.ts").RunView} RunView */

/** A held arrow key passes over steps faster than this, and so asks for none of them. */
const SETTLE_MS = 40;

/** @param {{view: RunView}} props */
export function Overview({ view: { asked, answer } }) {
  return el(
    "aside.detail.overview.panel",
    { "aria-label": "Input and answer", tabIndex: 0 },
    blocks(answer ? [...asked, answer] : asked),
    el(
      "p.muted.keys",
      null,
      "Select a step to see its arguments and result. ",
      el("kbd", null, "j"),
      " ",
      el("kbd", null, "k"),
      " move, ",
      el("kbd", null, "/"),
      " filters, ",
      el("kbd", null, "Esc"),
      " comes back here.",
    ),
  );
}

/** @param {{id: string}} props */
function Detail({ id }) {
  const linkTo = useLinkTo();
  /** @type {import("./source.js").Loaded<StepDetail>} */
  const { data, error } = usePart(`steps/${id}`);
  return [
    failure(error),
    data?.child_id && linkTo &&
    el("p", null, el("a", { href: linkTo(data.child_id) }, "Open this child run")),
    data && [blocks(data.blocks), facts(data.facts, "facts.small")],
  ];
}

/** @param {{step: Step, now: number, close(): void}} props */
export function StepPanel({ step, now, close }) {
  const { id, title, status, flag, start, end } = step;
  const key = `${id} ${status} ${end} ${step.tokens}`;
  const [settled, setSettled] = useState(key);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(key), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [key]);
  const took = step.length === "unknown" ? "for a time that was not recorded" : timeOf(step, now);

  return el(
    "aside.detail.selected.panel",
    { "aria-label": "Selected step", tabIndex: 0 },
    el(
      "header",
      null,
      el("h2", null, title),
      badge(status, flag),
      el("button.quiet", { type: "button", onClick: close }, "Close"),
    ),
    el("p.muted.small", null, dateTime(start), took && ` · ${took}`, end === null && " so far"),
    settled === key && h(Detail, { key, id }),
  );
}
