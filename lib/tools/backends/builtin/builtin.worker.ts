// The Worker in which built-in tools run. What it can do is set by its grants, not by this list.
import { serve } from "../../../sandbox/serve.ts";
import { readLines } from "./read_file.ts";

const diff = () => import("./unified_diff.ts");
const apply = () => import("./apply_edit.ts");
const plan = () => import("./plan_edit.ts");
const index = () => import("./read_index.ts");
const tree = () => import("./read_tree.ts");

/** A method whose module is evaluated on its first call. */
function lazy<Module extends Record<Name, (payload: never) => unknown>, Name extends string>(
  load: () => Promise<Module>,
  name: Name,
) {
  return async (payload: Parameters<Module[Name]>[0]) =>
    (await load())[name](payload) as ReturnType<Module[Name]>;
}

const methods = {
  readLines,
  list: lazy(tree, "list"),
  grep: lazy(() => import("./search_files.ts"), "grep"),
  planEdit: lazy(plan, "planEdit"),
  applyEdit: lazy(apply, "applyEdit"),
  settleEdit: lazy(apply, "settleEdit"),
  unifiedDiff: lazy(diff, "unifiedDiff"),
  search: lazy(index, "search"),
  get: lazy(index, "get"),
};

export type BuiltinMethods = typeof methods;

serve(methods);
