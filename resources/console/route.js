// @ts-check
// Where the page is. It all lives in the fragment, so that back, forward and reload work.
import { useEffect, useLayoutEffect, useState } from "preact/hooks";

/** @typedef {Record<string, string | undefined>} Query */
/** @typedef {{view: string, id?: string, query: Query}} Route */

const AMENDED = "ctx-amended";
/** Browsers ignore a page that rewrites its address much more often than this. */
const WRITE_MS = 120;

/** @returns {Route} */
function readRoute() {
  const [path = "", query] = location.hash.replace(/^#\/?/, "").split("?");
  const [view, id] = path.split("/");
  return {
    view: view || "runs",
    // Decoded as a query is, since that never throws.
    id: id && (new URLSearchParams(`id=${id}`).get("id") ?? ""),
    query: Object.fromEntries(new URLSearchParams(query)),
  };
}

/** @type {Route} */
let route;
/** The address that `route` was last read from or written to. */
let address = "";
let writtenAt = -Infinity;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let unwritten;

/** A link to a view, with those of `values` that are not empty. @param {string} path @param {Query} [values] */
export function viewLink(path, values = {}) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(values)) if (value) query.set(name, value);
  return `#/${path}${query.size ? `?${query}` : ""}`;
}

/** @param {string} id @param {Query} [values] */
export function runLink(id, values) {
  return viewLink(`runs/${encodeURIComponent(id)}`, values);
}

/** A link to this view with another query. @param {Query} values */
export function hereLink(values) {
  return viewLink(route.id ? `${route.view}/${encodeURIComponent(route.id)}` : route.view, values);
}

function write() {
  clearTimeout(unwritten);
  unwritten = undefined;
  if (address !== location.hash) return;
  history.replaceState(null, "", hereLink(route.query));
  [address, writtenAt] = [location.hash, performance.now()];
}

/** Changes the query without a new entry in the history. @param {Query} values */
export function amend(values, redraw = true) {
  route = { ...route, query: { ...route.query, ...values } };
  if (performance.now() - writtenAt > WRITE_MS) write();
  else unwritten ??= setTimeout(write, WRITE_MS);
  if (redraw) dispatchEvent(new Event(AMENDED));
}

/** The route, for the top of the page. `prepare` may rewrite an address before it is read. */
export function useRoute(prepare = () => {}) {
  const read = () => {
    prepare();
    address = location.hash;
    return route = readRoute();
  };
  const [shown, show] = useState(read);
  useLayoutEffect(() => {
    history.scrollRestoration = "manual";
    addEventListener("hashchange", () => {
      show(read());
      if (!route.query.at) scrollTo(0, 0);
    });
    addEventListener(AMENDED, () => show(route));
    addEventListener("click", () => unwritten && write(), { capture: true });
  }, []);
  return shown;
}

/**
 * Keeps the window's place in the address, as an element with `data-place` and its distance from the
 * top, which still holds when rows are added above. It goes back there whenever `shown` changes.
 * @param {unknown} shown Names what is in the page, and is falsy until that has loaded.
 */
export function usePlace(shown) {
  const places =
    () => /** @type {HTMLElement[]} */ ([...document.querySelectorAll("[data-place]")]);
  useLayoutEffect(() => {
    const [, name, top = 0] = /^(.*)~(-?\d+)$/s.exec(route.query.at ?? "") ?? [];
    const element = places().find(({ dataset }) => dataset.place === name);
    if (!shown || !element) return;
    scrollBy(0, element.getBoundingClientRect().top - Number(top));
    if (document.activeElement === document.body) element.focus({ preventScroll: true });
  }, [shown]);
  useEffect(() => {
    if (!shown) return;
    /** @param {HTMLElement | null | undefined} element */
    const note = (element) => {
      const top = Math.round(element?.getBoundingClientRect().top ?? 0);
      const at = element ? `${element.dataset.place}~${top}` : undefined;
      if (address === location.hash) amend({ at }, false);
    };
    const onScroll = () => {
      const isInSight = (/** @type {Element} */ it) => it.getBoundingClientRect().bottom > 0;
      const focused = document.activeElement;
      const stays = focused instanceof HTMLElement && focused.dataset.place && isInSight(focused) &&
        focused.getBoundingClientRect().top < innerHeight;
      note(stays ? focused : scrollY ? places().find(isInSight) : undefined);
    };
    const onClick = (/** @type {Event} */ { target }) => {
      const link = target instanceof Element && target.closest("a");
      if (!link) return;
      const element = link.closest("[data-place]");
      if (element instanceof HTMLElement) note(element), write();
    };
    addEventListener("scroll", onScroll);
    addEventListener("click", onClick);
    return () => (removeEventListener("scroll", onScroll), removeEventListener("click", onClick));
  }, [Boolean(shown)]);
}
