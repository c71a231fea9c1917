import { siblingModule } from "../base/bundle.ts";
import { type Grant, workerPermissions } from "../sandbox/grants.ts";
import { SandboxWorker } from "../sandbox/worker.ts";
import type { BackendSite } from "./backend.ts";
import type { BuiltinMethods } from "./builtin.worker.ts";

/** The Worker that holds exactly `grants`: one for each distinct set in a run tree. */
export function sandboxFor(
  { shared }: BackendSite,
  grants: readonly Grant[] = [],
): SandboxWorker<BuiltinMethods> {
  return shared.get(
    `builtin ${JSON.stringify(workerPermissions(grants))}`,
    () =>
      new SandboxWorker<BuiltinMethods>(siblingModule(import.meta.url, "builtin.worker"), grants),
  );
}
