// @ts-check
// What runs have cost, by day, by model and by agent.
import { usePoll } from "./api.js";
import { el } from "./dom.js";
import { compact, cost, money, number, unpriced } from "./format.js";
import { hereLink, viewLink } from "./route.js";
import { blank, facts, failure, table } from "./widgets.js";

/** @typedef {import("../../lib/server/console/shapes.ts").Spending} Spending */
/** @typedef {Spending["day"]["total"]} Sum */

const DAY_MS = 86_400_000;
const RANGES = [7, 30, 90];

const MEASURES = {
  cost: {
    of: (/** @type {Sum} */ sum) => sum.cost_usd ?? 0,
    text: cost,
    tick: (/** @type {number} */ usd) => `$${usd}`,
  },
  tokens: {
    of: (/** @type {Sum} */ sum) => sum.input_tokens + sum.output_tokens,
    text: (/** @type {Sum} */ sum) =>
      `${compact(sum.input_tokens + sum.output_tokens) || 0} tokens`,
    tick: compact,
  },
};

/** The last `count` days in UTC, as the journal counts them. @param {number} count */
function lastDays(count) {
  return Array.from(
    { length: count },
    (_, at) => new Date(Date.now() - (count - 1 - at) * DAY_MS).toISOString().slice(0, 10),
  );
}

/** A round number that is at least `most`, and whose half is round too. @param {number} most */
function ceiling(most) {
  const unit = 10 ** Math.floor(Math.log10(most || 1));
  return Number(
    (unit * ([1, 2, 3, 4, 6, 8].find((step) => step * unit >= most) ?? 10)).toPrecision(1),
  );
}

/** @param {Spending} spending @param {string[]} days @param {keyof MEASURES} measure */
function chart({ day: { groups }, series: all }, days, measure) {
  const { of, text, tick } = MEASURES[measure];
  const top = ceiling(Math.max(0, ...groups.map(of)));
  const series = all.map((it, at) => ({ ...it, tone: `series-${at}` }))
    .filter(({ days }) => days.some(of));
  const part = (/** @type {string} */ tone, /** @type {number} */ value) =>
    value > 0 && el("span", { class: tone, style: { height: `${100 * value / top}%` } });
  let hasOthers = false;
  const columns = days.map((day, at) => {
    const sum = groups.find(({ key }) => key === day);
    const values = series.map(({ days }) => days.filter(({ key }) => key === day).map(of)[0] ?? 0);
    const rest = (sum ? of(sum) : 0) - values.reduce((a, b) => a + b, 0);
    hasOthers ||= rest > 1e-9;
    const spent = sum ? text(sum) || "no price" : "nothing";
    const label = [`${day}: ${spent}`, sum && measure === "cost" && unpriced(sum)].filter(Boolean)
      .join(", ");
    return el(
      ".day",
      {
        role: "img",
        "aria-label": label,
        tabIndex: sum ? 0 : undefined,
        class: at * 2 > days.length && "late",
      },
      series.map(({ tone }, at) => part(tone, values[at] ?? 0)),
      rest > 1e-9 && part("series-rest", rest),
      el("output", null, label),
    );
  });
  const key = (/** @type {string} */ tone, /** @type {string} */ name) =>
    el("span.legend", null, el("i", { class: tone }), name);
  return el(
    "figure.chart.panel.padded",
    null,
    el(
      "figcaption.row",
      null,
      el(
        "h2",
        null,
        measure === "cost" ? "Cost by day" : "Tokens by day",
        el("span.muted", null, " (UTC)"),
      ),
      series.map(({ tone, model }) => key(tone, model)),
      hasOthers && key("series-rest", "others"),
    ),
    el(
      ".plot",
      null,
      el(
        ".ticks",
        { "aria-hidden": true },
        [top, top / 2, 0].map((value) => el("span", null, value ? tick(value) : "0")),
      ),
      el(".days", null, columns),
      el(
        ".dates",
        { "aria-hidden": true },
        [0, days.length >> 1, -1].map((at) => el("span", null, days.at(at))),
      ),
    ),
  );
}

/** @param {Spending["agent"]} report */
function breakdown({ by, groups }) {
  return table(
    [by === "agent" ? "Agent" : "Model", "Runs", "Tokens", "Cost"],
    groups.map((sum) => [
      el("a", { href: viewLink("runs", { [by]: sum.key }) }, sum.key),
      number(sum.runs),
      compact(sum.input_tokens + sum.output_tokens),
      el("span", { title: unpriced(sum) }, cost(sum) || el("span.muted", null, "no price")),
    ]),
    "sums",
  );
}

/** @param {{query: import("./route.js").Query}} props */
export function UsageView({ query }) {
  const count = RANGES.find((days) => String(days) === query.days) ?? 30;
  const days = lastDays(count);
  /** @type {import("./source.js").Loaded<Spending>} */
  const { data, error, isStale } = usePoll(`spending?since=${days[0]}`, 5000);
  const total = isStale ? undefined : data?.day.total;
  const measure = query.show === "tokens" || total?.cost_usd === null ? "tokens" : "cost";
  /** @param {string} label @param {import("./route.js").Query} values @param {boolean} isChosen */
  const choice = (label, values, isChosen) =>
    el("a", { href: hereLink({ ...query, ...values }), "aria-current": isChosen && "page" }, label);
  const content = (/** @type {Spending} */ spending, /** @type {Sum} */ total) => [
    facts([
      ["Cost", money(total.cost_usd) && [cost(total), el("small.warn", null, unpriced(total))]],
      ["Runs", number(total.runs)],
      ["Turns", number(total.model_turns)],
      ["Tokens in", compact(total.input_tokens)],
      ["Tokens out", compact(total.output_tokens)],
    ], "stats"),
    total.cost_usd === null &&
    el("p.muted", null, "None of these models has a price in the config, so no cost is known."),
    chart(spending, days, measure),
    el(".halves", null, breakdown(spending.model), breakdown(spending.agent)),
  ];
  return el(
    ".narrow",
    null,
    el(
      ".view-head",
      null,
      el("h1", null, "Usage"),
      total?.cost_usd !== null && el(
        "nav.segments",
        { "aria-label": "Measure" },
        choice("Cost", { show: "" }, measure === "cost"),
        choice("Tokens", { show: "tokens" }, measure === "tokens"),
      ),
      el(
        "nav.segments",
        { "aria-label": "Range" },
        RANGES.map((days) => choice(`${days} days`, { days: String(days) }, days === count)),
      ),
    ),
    failure(error),
    data && total &&
      (data.day.groups.length ? content(data, total) : blank(`No run in the last ${count} days`)),
  );
}
