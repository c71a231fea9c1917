// @ts-check
// The steps as a list with a waterfall. Only the rows in sight exist, so length costs nothing.
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { el, withValue } from "./dom.js";
import { compact, counted, duration, money, timeOf } from "./format.js";
import { amend } from "./route.js";
import { toneOf, useKeys } from "./widgets.js";

/** @typedef {import("../../lib/server/console/shapes.ts").Step} Step */
/** @typedef {ReturnType<typeof import("./axis.js").axisOf>} Axis */

/** In pixels; timeline.css says the same. */
const ROW_HEIGHT = 28;
const SPARE_ROWS = 12;

/** @param {Step} step */
export function isProblem({ status }) {
  return !["ok", "approved", "running"].includes(status);
}

/** @param {Step[]} steps @param {string} query @param {boolean} problems @param {string[]} closed */
function rowsToShow(steps, query, problems, closed) {
  const needle = query.trim().toLowerCase();
  if (needle || problems) {
    return steps.filter((step) =>
      (!problems || isProblem(step)) &&
      `${step.title} ${step.flag ?? ""} ${step.status} ${step.summary}`.toLowerCase().includes(
        needle,
      )
    );
  }
  let hiddenBelow = Infinity;
  return steps.filter(({ id, depth }) => {
    if (depth > hiddenBelow) return false;
    hiddenBelow = closed.includes(id) ? depth : Infinity;
    return true;
  });
}

/** A step in words. @param {Step} step */
export function stepLabel({ kind, title, summary, status, flag }) {
  const isFlagged = kind !== "note" && kind !== "pause" && status !== "ok" && status !== "running";
  return [
    el("span.title", null, title),
    isFlagged && el("span.flag", { class: toneOf(status) }, flag ?? status),
    el("span.summary", null, summary),
  ];
}

/** @param {Step} step @param {Axis} axis @param {number} now */
function figures(step, axis, now) {
  const { kind, start, end, tokens, cost, isCostPartial } = step;
  const [left, right] = [axis.place(start), axis.place(end ?? now)];
  const folded = (kind === "approval" || kind === "pause") && axis.isFolded(start, end ?? now);
  const style = { left: `${left * 100}%`, width: `${(right - left) * 100}%` };
  return [
    el(".number.wide", null, compact(tokens)),
    el(".number.wide", null, money(cost), isCostPartial && "+"),
    el(".number", null, timeOf(step, now)),
    el(".track", null, el(".bar", { class: folded && "folded", style })),
  ];
}

/**
 * @param {{steps: Step[], axis: Axis, now: number, span: number, live: boolean,
 *   query: import("./route.js").Query, select(id?: string): void}} props
 */
export function Timeline({ steps, axis, now, span, live, query: address, select }) {
  const { step: selected, find: query = "" } = address;
  const problems = Boolean(address.problems);
  const [closed, setClosed] = useState(/** @type {string[]} */ ([]));
  const [top, setTop] = useState(0);
  const scroller = useRef(/** @type {HTMLElement | null} */ (null));
  const following = useRef(live);
  const rows = useMemo(() => rowsToShow(steps, query, problems, closed), [
    steps,
    query,
    problems,
    closed,
  ]);
  const at = rows.findIndex(({ id }) => id === selected);

  useLayoutEffect(() => {
    const box = scroller.current;
    if (box && following.current && !selected) box.scrollTop = box.scrollHeight;
    setTop(box?.scrollTop ?? 0);
  }, [rows]);
  useLayoutEffect(() => {
    const box = scroller.current;
    if (!box || at < 0) return;
    const lowest = (at + 1) * ROW_HEIGHT - box.clientHeight;
    box.scrollTop = Math.min(at * ROW_HEIGHT, Math.max(box.scrollTop, lowest));
    setTop(box.scrollTop);
    // The window may have to scroll too: on a phone, the step's panel covers its lower half.
    const frame = requestAnimationFrame(() =>
      document.getElementById(`step-${selected}`)?.scrollIntoView({ block: "nearest" })
    );
    return () => cancelAnimationFrame(frame);
  }, [selected]);

  const onScroll = () => {
    const { scrollTop = 0, scrollHeight = 0, clientHeight = 0 } = scroller.current ?? {};
    following.current = live && scrollHeight - scrollTop - clientHeight < ROW_HEIGHT;
    setTop(scrollTop);
  };
  const setOpen = (/** @type {string} */ id, /** @type {boolean} */ open) =>
    setClosed([...closed.filter((other) => other !== id), ...open ? [] : [id]]);
  const onKeyDown = (/** @type {KeyboardEvent} */ event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const page = Math.floor((scroller.current?.clientHeight ?? 0) / ROW_HEIGHT);
    /** @type {Record<string, number>} */
    const moves = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      Home: -Infinity,
      End: Infinity,
    };
    const [move, step] = [moves[event.key], rows[at]];
    if (move) walk(move);
    else if (step?.kind === "agent" && /^Arrow(Left|Right)$/.test(event.key)) {
      setOpen(step.id, event.key === "ArrowRight");
    } else return;
    event.preventDefault();
  };

  const field = useRef(/** @type {HTMLElement | null} */ (null));
  const walk = (/** @type {number} */ move) => {
    scroller.current?.focus();
    select(rows[Math.max(0, Math.min(rows.length - 1, at + move))]?.id);
  };
  useKeys({
    "j": () => walk(1),
    "k": () => walk(-1),
    "/": () => field.current?.focus(),
    "Escape": () => selected ? select(undefined) : amend({ find: "", problems: "" }),
  });
  const leaveField = (/** @type {KeyboardEvent} */ event) => {
    if (!["Escape", "Enter", "ArrowDown"].includes(event.key)) return;
    event.preventDefault();
    scroller.current?.focus();
  };

  const first = Math.max(0, Math.floor(top / ROW_HEIGHT) - SPARE_ROWS);
  const inSight = Math.ceil(Math.max(innerHeight, screen.height) / ROW_HEIGHT) + 2 * SPARE_ROWS;
  const shown = rows.slice(first, first + inSight).map((step, index) => {
    const { id, kind, status, depth } = step;
    const open = !closed.includes(id);
    const toggle = (/** @type {Event} */ event) => (event.stopPropagation(), setOpen(id, !open));
    return el(
      ".step",
      {
        key: id,
        id: `step-${id}`,
        class: `is-${kind} is-${status}`,
        role: "treeitem",
        "aria-level": depth + 1,
        "aria-selected": id === selected,
        "aria-expanded": kind === "agent" ? open : undefined,
        style: { top: `${(first + index) * ROW_HEIGHT}px`, "--depth": depth },
        onClick: () => select(id === selected ? undefined : id),
      },
      el(
        ".label",
        null,
        el("span.glyph", { onClick: kind === "agent" ? toggle : undefined }),
        stepLabel(step),
      ),
      figures(step, axis, now),
    );
  });

  return el(
    "section.timeline.panel",
    { "aria-label": "Timeline", class: !steps.some(({ tokens }) => tokens) && "unmetered" },
    el(
      ".tools",
      null,
      el("input", {
        type: "search",
        placeholder: "Filter steps",
        "aria-label": "Filter steps",
        value: query,
        ref: field,
        onInput: withValue((find) => amend({ tab: "timeline", find })),
        onKeyDown: leaveField,
      }),
      el("button", {
        type: "button",
        "aria-pressed": problems,
        onClick: () => amend({ tab: "timeline", problems: problems ? "" : "1" }),
      }, "Problems"),
      el(
        "span.muted",
        null,
        rows.length < steps.length && `${rows.length} of `,
        counted(steps.length, "step"),
      ),
    ),
    el(
      ".heading",
      { "aria-hidden": true },
      el("span", null, "Step"),
      el(".number.wide", null, "Tokens"),
      el(".number.wide", null, "Cost"),
      el(".number", null, "Time"),
      el(".scale", null, el("span", null, "0"), el("span", null, duration(span))),
    ),
    el(
      ".steps",
      {
        ref: scroller,
        role: "tree",
        tabIndex: 0,
        "aria-label": "Steps",
        "aria-activedescendant": at < 0 ? undefined : `step-${selected}`,
        onScroll,
        onKeyDown,
      },
      el("div", { style: { height: `${rows.length * ROW_HEIGHT}px` } }, shown),
      rows.length === 0 &&
        el("p.none", null, steps.length ? "No step matches." : "The run has taken no step."),
    ),
  );
}
