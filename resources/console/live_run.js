// @ts-check
// A run in the console: kept up to date, and with the buttons that a report lacks.
import { h } from "preact";
import { useMemo, useState } from "preact/hooks";
import { request, usePoll } from "./api.js";
import { ApplyBar, useMoves } from "./apply.js";
import { useDecisions } from "./approvals.js";
import { el } from "./dom.js";
import { runLink } from "./route.js";
import { RunPage } from "./run.js";
import { RunSource } from "./source.js";
import { blank, failure, useNow } from "./widgets.js";

/** @typedef {import("../../lib/server/console/shapes.ts").RunView} RunView */

const MOVING = { useMoves, ApplyBar };

/** @param {{id: string}} props */
function SaveReport({ id }) {
  const [error, setError] = useState(/** @type {Error | undefined} */ (undefined));
  const save = async () => {
    const file = new Blob([await request(`runs/${id}/report`)], { type: "text/html" });
    const href = URL.createObjectURL(file);
    Object.assign(document.createElement("a"), { href, download: `run-${id.slice(0, 8)}.html` })
      .click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  const onClick = () => save().then(() => setError(undefined), setError);
  return [
    error && el("span.bad", { role: "alert" }, error.message),
    el(
      "button",
      { type: "button", "aria-label": "Save report", onClick },
      el("span.wide", null, "Save report"),
      el("span.short", null, "Report"),
    ),
  ];
}

/** @param {{id: string, query: import("./route.js").Query}} props */
export function LiveRun({ id, query }) {
  const path = `runs/${encodeURIComponent(id)}`;
  /** @type {import("./source.js").Loaded<RunView>} */
  const { data: view, error } = usePoll(path, 400);
  const { settle, refused } = useDecisions();
  const now = useNow(error ? 0 : view?.live ? 200 : view?.resume ? 1000 : 0);
  /** @type {import("./source.js").Source} */
  const source = useMemo(
    () => ({ usePart: (part, ms) => usePoll(`${path}/${part}`, ms), linkTo: runLink }),
    [id],
  );
  if (error?.status === 404) {
    return blank(
      "No such run",
      el("p", null, "It may have been pruned, or belong to another workspace."),
      el("a", { href: "#/runs" }, "Show all runs"),
    );
  }
  const page = view && h(RunPage, {
    ...{ view, query, now, settle, refused },
    moving: MOVING,
    actions: h(SaveReport, { id: view.run.id }),
  });
  return [failure(error), h(RunSource, { value: source }, page)];
}
