// @ts-check
// Applying and undoing a review. The server says what each would do, and a press quotes that.
import { useMemo, useRef, useState } from "preact/hooks";
import { post, refresh, usePoll } from "./api.js";
import { el } from "./dom.js";
import { counted, words } from "./format.js";
import { fileLink } from "./review_notes.js";
import { guarded, useArmed } from "./widgets.js";

/** @typedef {import("../../lib/server/console/shapes.ts").Review} Review */
/** @typedef {import("../../lib/server/console/shapes.ts").Moves} Moves */
/** @typedef {{text?: string, tone?: string, canMove: boolean}} FileNote */

/** Whether the next thing to do is an apply, and not an undo. @param {Moves} moves @param {Review} review */
function isToApply({ apply, undo }, { staged }) {
  return apply.files.length > 0 ||
    (staged && undo.files.length === 0 && apply.obstacles.length > 0);
}

/** What each file's card says of the workspace. @param {Moves} moves @param {Review} review */
function notesOf(moves, review) {
  const { apply, undo } = moves;
  const verb = isToApply(moves, review) ? "applied" : "undone";
  const next = verb === "applied" ? apply : undo;
  /** @type {Map<string, FileNote>} */
  const notes = new Map();
  for (const { path } of verb === "applied" ? undo.files : []) {
    notes.set(path, { text: "This is in the workspace already.", tone: "muted", canMove: true });
  }
  for (const { path, merged } of next.files) {
    const text = merged ? "It was edited since. Those edits will be kept." : undefined;
    notes.set(path, { text, tone: "busy", canMove: true });
  }
  for (const { path, why } of next.obstacles) {
    notes.set(path, { text: `It cannot be ${verb}: ${why}.`, tone: "bad", canMove: true });
  }
  return notes;
}

/** What an apply and an undo would do now. @param {Review} review @param {boolean} isWanted */
export function useMoves(review, isWanted) {
  const path = `runs/${review.run_id}/moves/${review.fingerprint}`;
  /** @type {import("./source.js").Loaded<Moves | null>} */
  const { data, error } = usePoll(isWanted ? path : undefined, 3000);
  const now = isWanted && !error ? data : undefined;
  return { now, error, notes: useMemo(() => now ? notesOf(now, review) : new Map(), [now]) };
}

/** @param {Moves} moves */
function standing({ apply, undo }) {
  const [missing, held] = [apply.files.length, undo.files.length];
  if (held && missing) return `${counted(held, "file")} in the workspace, ${missing} not.`;
  if (missing) return "Not in the workspace.";
  if (!apply.obstacles.length) return "In the workspace.";
  return held ? `${counted(held, "file")} in the workspace.` : "The workspace has changed since.";
}

/**
 * @param {{review: Review, status: string, moves: ReturnType<typeof useMoves>,
 *   leftOut: ReadonlySet<string>, setLeftOut(paths: ReadonlySet<string>): void}} props
 */
export function ApplyBar({ review, status, moves: { now, error }, leftOut, setLeftOut }) {
  const [refusal, setRefusal] = useState("");
  /** The moves that were on show at the last press, until others are. */
  const [pressed, setPressed] = useState(/** @type {Moves | undefined} */ (undefined));
  const said = useRef(/** @type {HTMLElement | null} */ (null));
  const isArmed = useArmed(`${now?.apply.seen} ${now?.undo.seen}`) && pressed !== now;
  if (!now) {
    return el(
      "p",
      { class: error ? "bad" : "muted" },
      error?.message ?? "Comparing with the workspace…",
    );
  }

  const isWanted = (/** @type {{path: string}} */ { path }) => !leftOut.has(path);
  const button = (/** @type {"apply" | "undo"} */ verb, /** @type {string} */ kind) => {
    const { files, obstacles, seen } = now[verb];
    const { length } = files.filter(isWanted);
    const press = async () => {
      setPressed(now);
      said.current?.focus();
      try {
        const { run_id, fingerprint } = review;
        await post(`runs/${run_id}/move`, { verb, fingerprint, seen, skip: [...leftOut] });
        setRefusal("");
      } catch (error) {
        setRefusal(`The last ${verb} was refused: ${/** @type {Error} */ (error).message}`);
        setPressed(undefined);
      }
      refresh();
    };
    const label = `${verb === "apply" ? "Apply" : "Undo"} ${counted(length, "file")}`;
    const isReady = isArmed && length > 0 && !obstacles.some(isWanted);
    return files.length > 0 && guarded(kind, label, isReady, press);
  };
  const toApply = isToApply(now, review);
  const inTheWay = now[toApply ? "apply" : "undo"].obstacles.filter(isWanted).map(({ path }) =>
    path
  );
  return [
    el(
      "p",
      { ref: said, role: "status", tabIndex: -1, class: toApply ? "muted" : "good" },
      standing(now),
      toApply && status !== "completed" &&
        el("span.warn", null, ` The run is ${words(status)}, so its work may be half done.`),
    ),
    button("undo", "button"),
    button("apply", "button.primary"),
    inTheWay.length > 0 && el(
      ".row.whole",
      null,
      el(
        "p.bad",
        null,
        `${counted(inTheWay.length, "file")} cannot be ${toApply ? "applied" : "undone"}: `,
        inTheWay.slice(0, 3).map((path, at) => [at > 0 && ", ", fileLink(path)]),
        inTheWay.length > 3 && " and more",
      ),
      el(
        "button",
        {
          type: "button",
          onClick: () => (setLeftOut(leftOut.union(new Set(inTheWay))), said.current?.focus()),
        },
        "Leave out",
      ),
    ),
    refusal && el("p.bad.whole", { role: "alert" }, refusal),
  ];
}
