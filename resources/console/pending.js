// @ts-check
// A call that waits for a person, with all that they need to decide it.
import { h } from "preact";
import { useMemo, useState } from "preact/hooks";
import { Folded } from "./blocks.js";
import { Diff } from "./diff.js";
import { el, withValue } from "./dom.js";
import { facts, guarded, useArmed } from "./widgets.js";

/** @typedef {import("../../lib/server/console/shapes.ts").ShownCall} ShownCall */
/** @typedef {{verdict: "approve" | "deny" | "done" | "not-done", always?: "tool" | "call"}} Choice */
/** @typedef {(call: ShownCall, choice: Choice, text: string) => Promise<void>} Settle */

/** @param {{call: ShownCall, settle: Settle, place: string}} props */
function Buttons({ call, settle, place }) {
  const [text, setText] = useState("");
  const [busy, setBusy] = useState(false);
  const isReady = useArmed(`${place} ${call.running}`) && !busy && !call.running;
  /** @param {string} kind @param {string} label @param {Choice} choice */
  const button = (kind, label, choice) =>
    guarded(kind, label, isReady, () => {
      setBusy(true);
      settle(call, choice, text).catch(() => setBusy(false));
    });
  const asks = call.reason === "approval";
  const label = asks ? "Reason, which a denial tells the model" : "What you found (optional)";
  const field = el("input", {
    placeholder: label,
    "aria-label": label,
    maxLength: 4000,
    value: text,
    onInput: withValue(setText),
  });
  if (!asks) {
    return el(
      "footer",
      null,
      field,
      button("button", "Not done: run it again", { verdict: "not-done" }),
      button("button", "It was done", { verdict: "done" }),
    );
  }
  return el(
    "footer",
    null,
    field,
    button("button.danger", "Deny", { verdict: "deny" }),
    button("button.primary", "Approve", { verdict: "approve" }),
    el(
      ".always",
      { role: "group", "aria-label": "Approve always, for this run" },
      el("span.muted", null, "Or approve always, for this run:"),
      button("button", "This very call", { verdict: "approve", always: "call" }),
      button("button", `Any call of ${call.tool}`, { verdict: "approve", always: "tool" }),
    ),
  );
}

/** What is known of a call that was cut short. @param {ShownCall} call */
function uncertainty({ running }) {
  if (!running) {
    return el("p", null, "The call may or may not have had its effect. Check, then say which.");
  }
  return el(
    "p.warn",
    null,
    running === "unknown"
      ? "Its program may still be running: ctx could not look."
      : `Its program is still running (pid ${
        running.join(", ")
      }). It has to end before you can say what it did.`,
  );
}

/**
 * Without `settle` it is read-only. `place` changes whenever the cards around this one do.
 * @param {{call: ShownCall, settle?: Settle, place: string, link?: string}} props
 */
function PendingCard({ call, settle, place, link }) {
  const { agent, tool, reason, capabilities = [], diff, warning, run_id } = call;
  const values = Object.entries(call.arguments);
  // As JSON, so that a space, a line break or a type cannot pass for another.
  const exact = useMemo(
    () => facts(values.map(([name, value]) => [name, el("code", null, JSON.stringify(value))])),
    [call.seen],
  );
  return el(
    "section.pending.panel",
    { "aria-label": `${tool} waits for a decision`, "data-place": call.seen },
    el(
      "header",
      null,
      el(
        "h2",
        null,
        agent,
        el("span", null, reason === "approval" ? " asks to run " : " was stopped inside "),
        el("code", null, tool),
      ),
      capabilities.map((name) => el("span.chip", null, name)),
      link && el("a.id", { href: link }, `run ${run_id.slice(0, 8)}`),
    ),
    reason === "uncertain" && uncertainty(call),
    warning && el("p.warn", null, warning),
    diff
      ? [
        h(Diff, { text: diff }),
        diff.includes("\n[cut") &&
        el("p.warn", null, "This diff is too long to show whole. An approval covers the rest too."),
        h(Folded, { label: "Exact arguments", content: () => exact }),
      ]
      : values.length
      ? exact
      : el("p.muted", null, "It has no arguments."),
    settle && h(Buttons, { call, settle, place }),
  );
}

/** @param {ShownCall[]} calls @param {Settle | undefined} settle @param {(call: ShownCall) => string | undefined} linkOf */
export function pendingCards(calls, settle, linkOf) {
  const place = calls.map(({ seen }) => seen).join();
  return calls.map((call) =>
    h(PendingCard, { key: call.seen, call, settle, place, link: linkOf(call) })
  );
}
