// The Worker in which the file tools run. What it can do is set by its grants, not by this list.
import { serve } from "../sandbox/serve.ts";
import { readFile, readWhole } from "./files/read_file.ts";

const diff = () => import("./files/unified_diff.ts");
const apply = () => import("./files/apply_edit.ts");
const plan = () => import("./files/plan_edit.ts");
const tree = () => import("./files/read_tree.ts");

/** A method whose module is evaluated on its first call. */
function lazy<Module extends Record<Name, (payload: never) => unknown>, Name extends string>(
  load: () => Promise<Module>,
  name: Name,
) {
  return async (payload: Parameters<Module[Name]>[0]) =>
    (await load())[name](payload) as ReturnType<Module[Name]>;
}

const methods = {
  readFile,
  readWhole,
  list: lazy(tree, "list"),
  grep: lazy(() => import("./files/search_files.ts"), "grep"),
  planEdit: lazy(plan, "planEdit"),
  planRemoval: lazy(() => import("./files/plan_removal.ts"), "planRemoval"),
  applyEdit: lazy(apply, "applyEdit"),
  stepsLeft: lazy(apply, "stepsLeft"),
  unifiedDiff: lazy(diff, "unifiedDiff"),
};

export type BuiltinMethods = typeof methods;

serve(methods);
