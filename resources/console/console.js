// @ts-check
// The entry of the live page.
import { h, render } from "preact";
import { useEffect } from "preact/hooks";
import { AgentsView } from "./agents.js";
import { adoptToken, usePoll } from "./api.js";
import { ApprovalsView } from "./approvals.js";
import { BatchesView, BatchView } from "./batches.js";
import { el, mountPoint } from "./dom.js";
import { number } from "./format.js";
import { LiveRun } from "./live_run.js";
import { useRoute } from "./route.js";
import { RunsView } from "./runs.js";
import { UsageView } from "./usage.js";
import { blank, brand, command } from "./widgets.js";

/** @type {Record<string, string>} */
const TABS = {
  runs: "Runs",
  approvals: "Approvals",
  batches: "Batches",
  usage: "Usage",
  agents: "Agents",
};

/** @param {import("./route.js").Route} route */
function content({ view, id, query }) {
  if (view === "runs") return id ? h(LiveRun, { key: id, id, query }) : h(RunsView, { query });
  if (view === "approvals") return h(ApprovalsView, { query });
  if (view === "batches") {
    return id ? h(BatchView, { key: id, id, query }) : h(BatchesView, { query });
  }
  if (view === "usage") return h(UsageView, { query });
  if (view === "agents") return h(AgentsView, { query });
  return blank("No such page", el("a", { href: "#/runs" }, "Show all runs"));
}

function needsLink() {
  return blank(
    "This page needs its link",
    el(
      "p",
      null,
      "Each start of the console prints a link with a new token. Open the latest one, or start it with",
    ),
    command("ctx console"),
  );
}

function App() {
  const route = useRoute(adoptToken);
  const { view, id } = route;
  /** @type {import("./source.js").Loaded<{workspace: string, waiting: number}>} */
  const { data, error } = usePoll("overview", 1000);
  const waiting = data?.waiting ?? 0;
  useEffect(() => {
    if (id && view === "runs") return;
    document.title = `${waiting ? `(${waiting}) ` : ""}${TABS[view] ?? "Console"} · ctx`;
  }, [view, id, waiting]);

  const tabs = Object.entries(TABS).map(([name, label]) =>
    el(
      "a",
      { href: `#/${name}`, "aria-current": name === view && "page" },
      label,
      name === "approvals" && waiting > 0 && el("span.count", null, number(waiting)),
    )
  );
  return [
    el(
      "header.top",
      null,
      brand(data?.workspace ?? "console"),
      el("nav.tabs", { "aria-label": "Views" }, tabs),
    ),
    error?.status === 0 &&
    el(
      "p.offline",
      { role: "alert" },
      "The console has stopped, so this may be out of date. Run ",
      el("code", null, "ctx console"),
      " and open its new link.",
    ),
    el("main", null, error?.status === 401 ? needsLink() : content(route)),
  ];
}

render(h(App, null), mountPoint());
