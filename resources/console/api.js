// @ts-check
// Talking to the console's server.
import { useLayoutEffect, useState } from "preact/hooks";

// Storage belongs to one port, where a cookie would go to every server on this host.
const TOKEN_KEY = "ctx-console-token";
const REFRESH = "ctx-refresh";

let token = "";

/** Moves a token from the link into storage, for reloads and new tabs, and out of the address bar. */
export function adoptToken() {
  const [, given] = /^#token=(\w+)/.exec(location.hash) ?? [];
  if (given) history.replaceState(null, "", "#/runs");
  try {
    if (given) localStorage.setItem(TOKEN_KEY, given);
    token = localStorage.getItem(TOKEN_KEY) ?? "";
  } catch {
    // With storage turned off, the token lasts as long as this page.
    token = given ?? token;
  }
  if (given) refresh();
}

/** A failed request. Its `status` is 0 when the server did not answer. */
class ApiError extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Gives a response's text and tag. @param {string} path @param {RequestInit} [init] */
async function send(path, init = {}) {
  let response, text;
  try {
    const headers = { ...init.headers, authorization: `Bearer ${token}` };
    response = await fetch(`/api/${path}`, { ...init, headers, cache: "no-store" });
    text = await response.text();
  } catch {
    throw new ApiError(0, "The console does not answer.");
  }
  if (response.status < 400) return { text, tag: response.headers.get("etag") ?? "" };
  const isOurs = response.headers.get("content-type")?.startsWith("application/json");
  const message = isOurs ? JSON.parse(text).error?.message : undefined;
  throw new ApiError(response.status, message ?? `The server answered ${response.status}.`);
}

/** @param {string} path @param {RequestInit} [init] */
export async function request(path, init) {
  return JSON.parse((await send(path, init)).text);
}

/** @param {string} path @param {object} body */
export function post(path, body) {
  const headers = { "content-type": "application/json" };
  return request(path, { method: "POST", headers, body: JSON.stringify(body) });
}

/** Makes everything that polls ask now. */
export function refresh() {
  dispatchEvent(new Event(REFRESH));
}

/**
 * The latest answer at `path`, asked for once or every `ms`, and less often in a hidden tab. An
 * answer that has not changed renders nothing, and the last good one outlives an error. It is stale
 * from a change of `path` until the next answer.
 * @template T @param {string | undefined} path @param {number} [ms]
 * @returns {import("./source.js").Loaded<T>}
 */
export function usePoll(path, ms) {
  const [state, setState] = useState(
    /** @type {{data?: T, error?: ApiError, path?: string}} */ ({}),
  );
  // Not after the paint, which would hold the request back by a frame.
  useLayoutEffect(() => {
    if (!path) return setState({});
    let last = { text: "", tag: "" };
    let stop = new AbortController();
    /** @type {ReturnType<typeof setTimeout> | undefined} */
    let timer;
    const poll = async () => {
      clearTimeout(timer);
      stop.abort();
      const { signal } = stop = new AbortController();
      const asked = performance.now();
      try {
        const answer = await send(path, {
          signal,
          headers: last.tag ? { "if-none-match": last.tag } : {},
        });
        if (signal.aborted) return;
        if (answer.text && answer.text !== last.text) {
          setState({ data: JSON.parse(answer.text), path });
        }
        if (answer.text) last = answer;
      } catch (error) {
        if (signal.aborted) return;
        last = { text: "", tag: "" };
        setState((state) => ({ ...state, error: /** @type {ApiError} */ (error) }));
      }
      // A costly answer is asked for less often, so that it leaves the server time for the rest.
      const wait = Math.max(ms ?? 0, 4 * (performance.now() - asked));
      if (ms) timer = setTimeout(poll, document.hidden ? wait * 10 : wait);
    };
    poll();
    const events = ms ? [REFRESH, "visibilitychange"] : [];
    for (const name of events) addEventListener(name, poll);
    return () => {
      clearTimeout(timer);
      stop.abort();
      for (const name of events) removeEventListener(name, poll);
    };
  }, [path]);
  return { ...state, isStale: state.path !== path };
}
