import { siblingModule } from "../base/bundle.ts";
import { type Grant, workerPermissions } from "../sandbox/grants.ts";
import type { Methods } from "../sandbox/serve.ts";
import { SandboxWorker } from "../sandbox/worker.ts";
import type { BackendSite } from "./backend.ts";
import type { BuiltinMethods } from "./builtin.worker.ts";
import type { RegexMethods } from "./regex.worker.ts";

/** The Worker of the module `name` that holds exactly `grants`. */
export function workerOf<Offered extends Methods>(
  name: string,
  { shared }: BackendSite,
  grants: readonly Grant[],
) {
  return shared.get(
    `${name} ${JSON.stringify(workerPermissions(grants))}`,
    () => new SandboxWorker<Offered>(siblingModule(import.meta.url, name), grants),
  );
}

/** The Worker that holds exactly `grants`: one for each distinct set in a session. */
export function sandboxFor(
  site: BackendSite,
  grants: readonly Grant[] = [],
): SandboxWorker<BuiltinMethods> {
  return workerOf("builtin.worker", site, grants);
}

/** Likewise, for a search by regular expression. */
export function regexSandboxFor(
  site: BackendSite,
  grants: readonly Grant[] = [],
): SandboxWorker<RegexMethods> {
  return workerOf("regex.worker", site, grants);
}
