// @ts-check
// A run with those that it goes on from and those that go on from it, read as a conversation.
import { h } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { contentOf, Folded } from "./blocks.js";
import { el } from "./dom.js";
import { counted, dateTime } from "./format.js";
import { hereLink } from "./route.js";
import { useLinkTo, usePart } from "./source.js";
import { isProblem, stepLabel } from "./timeline.js";
import { badge, failure, runFault } from "./widgets.js";

/** @typedef {import("../../lib/server/console/shapes.ts").Exchange} Exchange */

/** @param {{work: Exchange["work"], linkOf(step: string): string | undefined}} props */
function Work({ work, linkOf }) {
  const steps = work.filter((item) => "status" in item);
  const content = () =>
    el(
      ".work",
      null,
      work.map((item) =>
        "status" in item
          ? el(
            linkOf(item.id) ? "a.label" : ".label",
            { href: linkOf(item.id), class: `is-${item.kind}` },
            stepLabel(item),
          )
          : contentOf(item)
      ),
    );
  if (steps.length <= 3) return work.length ? content() : null;
  const problems = steps.filter(isProblem).length;
  const label = [
    counted(steps.length, "step"),
    problems > 0 && el("span.warn", null, `, ${problems} with a problem`),
  ];
  return h(Folded, { label, content });
}

/** @param {{exchange: Exchange, isShown: boolean, isAlone: boolean}} props */
function Turn({ exchange, isShown, isAlone }) {
  const { run, status, asked, work, answer, isForked, branches } = exchange;
  const linkTo = useLinkTo();
  const linkOf = (/** @type {string} */ step) =>
    isShown ? hereLink({ step }) : linkTo?.(run.id, { step });
  const open = (/** @type {string} */ id) => linkTo?.(id, { tab: "conversation" });
  return el(
    "article.exchange",
    { id: isShown ? "shown-run" : undefined },
    el(".asked", { "aria-label": "Asked" }, asked.map(contentOf)),
    el(
      ".answered.panel",
      { class: isShown && !isAlone && "current" },
      el(
        "header.row.muted.small",
        null,
        el("b", null, run.agent),
        el("time", null, dateTime(run.created_at)),
        status !== "completed" && !isForked && badge(status),
        !isAlone &&
          (isShown ? el("span.end", null, "this run") : el(
            linkTo ? "a.id.end" : "code.end",
            { href: open(run.id) },
            `run ${run.id.slice(0, 8)}`,
          )),
      ),
      h(Work, { work, linkOf }),
      answer && contentOf(answer),
      status !== "cancelled" && runFault(run.error),
    ),
    isForked && el(
      "p.branch.muted",
      null,
      "The conversation was forked here. ",
      el(linkTo ? "a" : "span", { href: open(run.id) }, "That run went on another way."),
    ),
    branches.map(({ id, input, status }) =>
      el(
        "p.branch.muted",
        null,
        "Another branch: ",
        el("a", { href: open(id) }, input),
        " ",
        status !== "completed" && badge(status),
      )
    ),
  );
}

/** @param {{id: string}} props */
export function Conversation({ id }) {
  /** @type {import("./source.js").Loaded<Exchange[]>} */
  const { data, error } = usePart("conversation", 1000);
  useLayoutEffect(() => {
    const shown = document.getElementById("shown-run");
    if (shown && shown.getBoundingClientRect().top > innerHeight - 100) shown.scrollIntoView();
  }, [Boolean(data)]);
  return el(
    ".conversation",
    null,
    failure(error),
    data?.map((exchange) =>
      h(Turn, {
        key: exchange.run.id,
        exchange,
        isShown: exchange.run.id === id,
        isAlone: data.length === 1,
      })
    ),
  );
}
