// Tracing every run, when the operator's config asks for it. Otherwise none of its code is loaded.
import type { RunState } from "../core/state.ts";
import type { Identity } from "../resolve/identity.ts";
import type { DriveOptions } from "./options.ts";
import type { Session } from "./session.ts";

/** Hold it while the tree is driven. If that completes, fails or is cancelled, its trace is sent. */
export async function traced(
  { site: { workspace, shared } }: Session,
  root: RunState,
  plan: Identity,
  { onProgress }: DriveOptions,
): Promise<Disposable | undefined> {
  const { endpoint, content } = workspace.config.trace;
  if (!endpoint) return;
  const { Outbox } = await import("../trace/outbox.ts");
  const warn = (message: string) => onProgress?.({ type: "warning", message });
  const outbox = shared.get("trace", () => new Outbox(endpoint, warn));
  // What a failed run did was sent then, and a backend would count its tokens twice.
  const failed = root.events.findLast(({ type }) => type === "run_failed");
  return {
    [Symbol.dispose]() {
      if (!root.final && root.status !== "failed") return;
      outbox.add({ root, plan, content, live: false }, failed ? Date.parse(failed.at) : 0);
    },
  };
}
