// @ts-check
import { h } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { el, withValue } from "./dom.js";
import { words } from "./format.js";
import { amend } from "./route.js";

/** @typedef {import("./dom.js").Children} Children */

/** @type {Record<string, string>} */
const TONES = {
  completed: "good",
  ok: "good",
  passed: "good",
  approved: "good",
  allowed: "good",
  running: "busy",
  waiting: "warn",
  waiting_approval: "warn",
  needs_reconciliation: "warn",
  approval: "warn",
  unknown: "warn",
  failed: "bad",
  error: "bad",
  denied: "bad",
  invalid: "bad",
};

/** The class that colours a status or a verdict. @param {string} status */
export function toneOf(status) {
  return TONES[status] ?? "plain";
}

/** @param {string} status */
export function badge(status, label = status === "approval" ? "needs approval" : words(status)) {
  return el("span.badge", { class: toneOf(status) }, label);
}

/** Labelled values, leaving out the empty ones. @param {[string, Children][]} pairs */
export function facts(pairs, kind = "facts") {
  return el(
    `dl.${kind}`,
    null,
    pairs.filter(([, value]) => value).map(([label, value]) =>
      el("div", null, el("dt", null, label), el("dd", null, value))
    ),
  );
}

/** What stands where a view has nothing to show. @param {string} title @param {Children[]} rest */
export function blank(title, ...rest) {
  return el(".blank", null, el("h2", null, title), ...rest);
}

/** @param {{text: string}} props */
export function Copy({ text }) {
  const [label, setLabel] = useState("Copy");
  useEffect(() => {
    const timer = setTimeout(() => setLabel("Copy"), 1500);
    return () => clearTimeout(timer);
  }, [label]);
  const onClick = () =>
    navigator.clipboard.writeText(text).then(
      () => setLabel("Copied"),
      () => setLabel("Not allowed"),
    );
  return navigator.clipboard ? el("button.quiet", { type: "button", onClick }, label) : null;
}

/** A command to paste into a terminal. @param {string} text */
export function command(text) {
  return el(".command", null, el("code", null, text), h(Copy, { text }));
}

/** The time, brought up to date every `ms` while that is not 0. @param {number} ms */
export function useNow(ms) {
  const [, setTick] = useState(0);
  useEffect(() => {
    if (!ms) return;
    const timer = setInterval(() => document.hidden || setTick((tick) => tick + 1), ms);
    return () => clearInterval(timer);
  }, [ms]);
  return Date.now();
}

/** The mark at the start of the top bar. @param {string} name */
export function brand(name) {
  return el(".brand", null, el("b", null, "ctx"), el("span", null, name));
}

/** Why a view could not load. The top of the page speaks for a lost server. @param {Error & {status?: number}} [error] */
export function failure(error) {
  return error && error.status !== 0 &&
    el(".notice.bad", { role: "alert" }, el("p", null, error.message));
}

/** @param {{code: string, message: string, hint?: string} | null} error */
export function runFault(error) {
  return error && el(
    ".notice.bad",
    null,
    el("p", null, el("b", null, `${words(error.code)}: `), error.message),
    error.hint && el("p.muted", null, error.hint),
  );
}

/** @param {string} label @param {string} value @param {string[][]} options @param {(value: string) => void} choose */
export function chooser(label, value, options, choose) {
  return el(
    "select",
    { "aria-label": label, value, onChange: withValue(choose) },
    options.map(([value, text]) => el("option", { value }, text)),
  );
}

/** `places` names the rows for the address. @param {Children[]} heads @param {Children[][]} rows @param {string} kind @param {string[]} [places] */
export function table(heads, rows, kind, places) {
  const row = (/** @type {Children[]} */ [head, ...cells], /** @type {number} */ at) =>
    el(
      "tr",
      { "data-place": places?.[at] },
      el("th", { scope: "row" }, head),
      cells.map((cell) => el("td", null, cell)),
    );
  return el(
    ".panel.scrolls",
    null,
    el(
      "table.data",
      { class: kind },
      el("thead", null, el("tr", null, heads.map((head) => el("th", { scope: "col" }, head)))),
      el("tbody", null, rows.map(row)),
    ),
  );
}

/** How many rows the address asks for. @param {import("./route.js").Query} query @param {number} page */
export function shownOf({ show = "" }, page) {
  return /^[1-9]\d{0,4}$/.test(show) ? Number(show) : page;
}

/** @param {string} label @param {number} count How many rows there will be. */
export function more(label, count) {
  return el(
    "button.more",
    { type: "button", onClick: () => amend({ show: String(count) }) },
    label,
  );
}

/** A button can appear or move under the pointer. A press this soon after was meant for another. */
const ARMING_MS = 600;

/** Whether `shown`, which names all that a press would act on, has been on show for long enough. @param {string} shown */
export function useArmed(shown) {
  const [armedFor, arm] = useState(/** @type {string | undefined} */ (undefined));
  useEffect(() => {
    const timer = setTimeout(() => arm(shown), ARMING_MS);
    return () => (clearTimeout(timer), arm(undefined));
  }, [shown]);
  return armedFor === shown;
}

/** A button that keeps its place in the tab order while it is off. @param {string} kind @param {string} label @param {boolean} isReady @param {() => void} press */
export function guarded(kind, label, isReady, press) {
  return el(kind, {
    type: "button",
    "aria-disabled": !isReady,
    onClick: isReady ? press : undefined,
  }, label);
}

/** Keys that work wherever the focus is, outside a field. @param {Record<string, () => void>} actions */
export function useKeys(actions) {
  useLayoutEffect(() => {
    const onKeyDown = (/** @type {KeyboardEvent} */ event) => {
      const { key, target, defaultPrevented, ctrlKey, metaKey, altKey } = event;
      const isTyping = target instanceof Element &&
        target.matches("select, input:not([type=checkbox])");
      if (defaultPrevented || ctrlKey || metaKey || altKey || isTyping || !actions[key]) return;
      event.preventDefault();
      actions[key]();
    };
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  });
}
