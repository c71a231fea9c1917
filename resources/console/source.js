// @ts-check
// Where a run's page gets the rest of the run: from the server, or from the report's own file.
import { createContext } from "preact";
import { useContext } from "preact/hooks";

/** @template T @typedef {{data?: T, error?: Error & {status?: number}, isStale?: boolean}} Loaded */

/**
 * @typedef {object} Source
 * @property {(part: string, ms?: number) => Loaded<unknown>} usePart A hook. `ms` is how often to ask again.
 * @property {(id: string, query?: import("./route.js").Query) => string} [linkTo] Absent in a report.
 */

/** @type {import("preact").Context<Source>} */
export const RunSource = createContext(/** @type {Source} */ ({ usePart: () => ({}) }));

/** @template T @param {string} part @param {number} [ms] */
export function usePart(part, ms) {
  return /** @type {Loaded<T>} */ (useContext(RunSource).usePart(part, ms));
}

export function useLinkTo() {
  return useContext(RunSource).linkTo;
}
