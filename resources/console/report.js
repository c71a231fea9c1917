// @ts-check
// The entry of a report: the run's view, from the data in the file.
import { h, render } from "preact";
import { useEffect, useState } from "preact/hooks";
import { el, mountPoint } from "./dom.js";
import { dateTime } from "./format.js";
import { useRoute } from "./route.js";
import { RunPage } from "./run.js";
import { RunSource } from "./source.js";
import { brand } from "./widgets.js";

/** @typedef {import("../../lib/server/console/shapes.ts").Report} Report */

/** @param {string} id */
function embedded(id) {
  return JSON.parse(document.getElementById(id)?.textContent ?? "");
}

/** @type {Omit<Report, "parts">} */
const { view, version } = embedded("report");
const wholeFile = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));
/** @type {Report["parts"] | undefined} */
let parts;

/** @type {import("./source.js").Source} */
const source = {
  usePart(part) {
    const [isRead, setRead] = useState(Boolean(parts));
    useEffect(() => void wholeFile.then(() => (parts ??= embedded("parts"), setRead(true))), []);
    if (!isRead) return {};
    const data = parts?.[part];
    return data ? { data } : { error: new Error("The journal did not hold this.") };
  },
};

function App() {
  const { query } = useRoute();
  return [
    el(
      "header.top",
      null,
      brand("run report"),
      el(
        "span.muted.end",
        null,
        el("span.wide", null, `ctx ${version} · read-only, `),
        `as of ${dateTime(view.now)}`,
      ),
    ),
    el("main", null, h(RunSource, { value: source }, h(RunPage, { view, query, now: view.now }))),
  ];
}

render(h(App, null), mountPoint());
