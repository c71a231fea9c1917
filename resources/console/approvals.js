// @ts-check
// Deciding calls, and the view of all that wait.
import { h } from "preact";
import { useEffect, useState } from "preact/hooks";
import { post, refresh, usePoll } from "./api.js";
import { el } from "./dom.js";
import { counted, dateTime } from "./format.js";
import { pendingCards } from "./pending.js";
import { runLink, usePlace } from "./route.js";
import { badge, blank, command, failure, more, shownOf } from "./widgets.js";

/** @typedef {import("../../lib/server/console/shapes.ts").Approvals} Approvals */
/** @typedef {import("../../lib/server/console/shapes.ts").Standing} Standing */
/** @typedef {{run_id: string, said: string}} Made */

const PAGE = 20;
const MAX_NOTICES = 3;

const SAID = {
  "approve": "Approved",
  "deny": "Denied",
  "done": "Marked as done:",
  "not-done": "Marked as not done:",
};

/** A way to decide calls, with the decisions made and why the last one failed. */
export function useDecisions() {
  const [made, setMade] = useState(/** @type {Made[]} */ ([]));
  const [refusal, setRefusal] = useState(/** @type {[string, string] | undefined} */ (undefined));
  // The pressed button goes with its card, so the focus moves to what stands above the cards.
  useEffect(() => {
    const home = [...document.querySelectorAll("[data-home]")].at(-1);
    if ((made.length || refusal) && home instanceof HTMLElement) home.focus();
  }, [made, refusal]);
  /** @type {import("./pending.js").Settle} */
  const settle = async ({ run_id: id, call_id, seen, tool }, choice, text) => {
    try {
      const { run_id } = await post(`runs/${id}/decision`, { call_id, seen, ...choice, text });
      const scope = choice.always ? `, and this ${choice.always} for the rest of its run` : "";
      setRefusal(undefined);
      setMade((made) => [
        ...made.filter((earlier) => earlier.run_id !== run_id),
        { run_id, said: `${SAID[choice.verdict]} ${tool}${scope}.` },
      ]);
    } catch (error) {
      setRefusal([dateTime(Date.now()), /** @type {Error} */ (error).message]);
      throw error;
    } finally {
      refresh();
    }
  };
  const refused = refusal &&
    el(
      ".notice.bad.resume",
      { role: "alert", tabIndex: -1, "data-home": true },
      el("p", null, el("b", null, `A decision failed at ${refusal[0]}: `), refusal[1]),
      el("button.quiet", { type: "button", onClick: () => setRefusal(undefined) }, "Dismiss"),
    );
  return { settle, made, refused };
}

/** A decision, and where its run stands now. @param {Made} props */
function Decided({ run_id, said }) {
  /** @type {import("./source.js").Loaded<Standing>} */
  const { data, error } = usePoll(`runs/${run_id}/standing`, 1000);
  const now = error ? undefined : data;
  return el(
    ".notice.resume",
    { role: "status", tabIndex: -1, "data-home": true },
    el("b", null, said),
    el("a", { href: runLink(run_id) }, `Run ${run_id.slice(0, 8)}`),
    now && badge(now.status),
    now?.resume && !now.waits && [el("span", null, "Go on with"), command(now.resume)],
  );
}

/** @param {{query: import("./route.js").Query}} props */
export function ApprovalsView({ query }) {
  const limit = shownOf(query, PAGE);
  /** @type {import("./source.js").Loaded<Approvals>} */
  const { data, error } = usePoll(`approvals?limit=${limit}`, 1000);
  const { settle, made, refused } = useDecisions();
  usePlace(Boolean(data));
  return el(
    ".narrow",
    null,
    el(
      ".view-head",
      null,
      el("h1", null, "Approvals"),
      data && data.total > 0 &&
        el("span.muted", null, `${counted(data.total, "call")}, newest first`),
    ),
    failure(error),
    made.slice(-MAX_NOTICES).map((it) => h(Decided, { key: it.run_id, ...it })),
    refused,
    data && pendingCards(data.calls, settle, ({ run_id }) => runLink(run_id)),
    data && data.total > limit && more("Show more", limit + PAGE),
    data?.total === 0 && blank(
      "Nothing waits for a decision",
      el(
        "p",
        null,
        "A call that needs approval appears here with its diff. A run started with ",
        el("code", null, "--approvals wait"),
        " goes on as soon as you decide.",
      ),
    ),
  );
}
