// @ts-check

/** @param {number} ms */
export function duration(ms) {
  if (ms < 999.5) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(ms < 9995 ? 2 : 1)} s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (minutes < 60) return `${minutes}m ${seconds % 60}s`;
  return hours < 48 ? `${hours}h ${minutes % 60}m` : `${Math.floor(hours / 24)}d ${hours % 24}h`;
}

/** A count in a few characters; nothing for none. @param {number | undefined} count */
export function compact(count) {
  if (!count) return "";
  if (count < 1000) return String(count);
  return count < 999_950 ? `${(count / 1000).toFixed(1)}k` : `${(count / 1e6).toFixed(2)}M`;
}

/** Nothing when the model has no price. @param {number | null | undefined} usd */
export function money(usd) {
  if (typeof usd !== "number") return "";
  return usd > 0 && usd < 0.00005 ? "<$0.0001" : `$${usd.toFixed(usd < 1 ? 4 : 2)}`;
}

/** @typedef {{cost_usd: number | null, unpriced_turns?: number}} Priced */

/** A plus says that some of the turns had no price. @param {Priced} usage */
export function cost(usage) {
  return money(usage.cost_usd) + (unpriced(usage) && "+");
}

/** What a cost leaves out, if anything. @param {Priced} usage */
export function unpriced({ cost_usd, unpriced_turns }) {
  return cost_usd !== null && unpriced_turns
    ? `partial: ${counted(unpriced_turns, "turn")} had no price`
    : "";
}

/** How long a step took, as far as that is known. @param {import("../../lib/server/console/shapes.ts").Step} step @param {number} now */
export function timeOf({ kind, start, end, length }, now) {
  if (kind === "note") return "";
  return length === "unknown"
    ? "unknown"
    : `${length ? "≤ " : ""}${duration((end ?? now) - start)}`;
}

/** In the reader's time zone, which it names. @param {string | number} time */
export function dateTime(time) {
  const date = new Date(time);
  const ahead = -date.getTimezoneOffset();
  const local = new Date(date.getTime() + ahead * 60_000).toISOString();
  const offset = new Date(Math.abs(ahead) * 60_000).toISOString().slice(11, 16);
  const zone = ahead ? `UTC${ahead > 0 ? "+" : "−"}${offset}` : "UTC";
  return `${local.slice(0, 10)} ${local.slice(11, 19)} ${zone}`;
}

/** @param {string} time @param {number} now */
export function ago(time, now) {
  const minutes = Math.floor((now - Date.parse(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 1440 ? `${Math.floor(minutes / 60)} h ago` : dateTime(time).slice(0, 10);
}

/** `waiting_approval` as `waiting approval`. @param {string} name */
export function words(name) {
  return name.replaceAll("_", " ");
}

const GROUPED = new Intl.NumberFormat("en-US");

/** @param {number} count */
export function number(count) {
  return GROUPED.format(count);
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\[\s*\]|\{\s*\}|[[\]{},:]|[^\s[\]{},:"]+/g;

/**
 * Indents a JSON object or list, or gives undefined for other text. It moves only white space, where
 * parsing and printing would round large numbers and drop a repeated key.
 * @param {string} text
 */
export function indentJson(text) {
  if (!/^\s*[[{]/.test(text)) return;
  try {
    JSON.parse(text);
  } catch {
    return;
  }
  let depth = 0;
  const line = () => `\n${"  ".repeat(Math.min(depth, 32))}`;
  return text.match(JSON_TOKEN)?.map((token) => {
    if (token === "{" || token === "[") return (depth++, token + line());
    if (token === "}" || token === "]") return (depth--, line() + token);
    return token === "," ? token + line() : token === ":" ? ": " : token;
  }).join("");
}
