// What the server offers, whichever way a request comes in. None of it starts an agent run.
import { InputError } from "../../base/errors.ts";
import { type Redact, redactDeep } from "../../base/secrets.ts";
import { suggest } from "../../base/suggest.ts";
import { oneLine } from "../../base/text.ts";
import { workspaceRedactor } from "../../config/configured_secrets.ts";
import { processRunner } from "../../lua/process_runner.ts";
import { loadProfiles, type Profile } from "../../profiles/mod.ts";
import { loadScriptTools } from "../../profiles/script_tools.ts";
import type { ScriptSite } from "../../profiles/site.ts";
import { LiveIndex } from "../../retrieval/fresh/live_index.ts";
import type { Host } from "../host.ts";
import { heapKeeper } from "./heap.ts";
import type { OfferedTool } from "./offered_tool.ts";
import { retrievalTools } from "./retrieval_tools.ts";
import { SearchPool } from "./search_pool.ts";

/** The tools and profiles of a workspace. What they give has its secrets hidden. */
export interface Offer extends AsyncDisposable {
  tools: readonly OfferedTool[];
  profiles: readonly Profile[];
  redact: Redact;
  warn(message: string): void;
}

/** The tool or profile with this name. */
export function named<T extends { name: string }>(
  all: readonly T[],
  name: string,
  kind: string,
): T {
  const found = all.find((one) => one.name === name);
  if (found) return found;
  throw new InputError("not_found", `there is no ${kind} "${oneLine(name, 100)}"`, {
    hint: suggest(name, all.map((one) => one.name), "Known"),
  });
}

/** The settings of `[server]`, once they have consent. An address given as `bind` needs none. */
export async function serverSettings({ workspace, consent }: Host, bind?: string) {
  await consent.requireFor("server", ...bind === undefined ? ["server.bind"] : []);
  return { ...workspace.config.server, bind: bind ?? workspace.config.server.bind };
}

/**
 * Loads every script and profile, so that a broken one is found before a client needs it. With `sync`,
 * the filesystem sources are kept up to date for as long as the offer is open.
 */
export async function openOffer(
  place: Omit<ScriptSite, "runner">,
  { sync }: { sync: boolean },
): Promise<Offer> {
  const { workspace, consent, warn } = place;
  // Consent is asked at the start, so that no request waits on a question in the terminal.
  await consent.requireFor("db", "embedding");
  const redact = workspaceRedactor(workspace);
  await using held = new AsyncDisposableStack();
  const site = { ...place, runner: held.use(processRunner()) };
  const scripts = await loadScriptTools(site);
  const profiles = await loadProfiles(site);
  const live = sync ? held.use(await LiveIndex.start(workspace, { consent, warn })) : undefined;
  const own = retrievalTools(site, held.use(new SearchPool(workspace)), live);
  const tools = [...own, ...scripts.map((tool) => ({ ...tool, builtin: false }))];
  const kept = held.move();
  const keepHeapSmall = heapKeeper();
  const answer = async <T>(work: Promise<T>) =>
    redactDeep(await work.finally(keepHeapSmall), redact);
  return {
    tools: tools.map((tool) => ({
      ...tool,
      execute: (args, caller) => answer(tool.execute(args, caller)),
    })),
    profiles: profiles.map((profile) => ({
      ...profile,
      resolve: (args, options) => answer(profile.resolve(args, options)),
    })),
    redact,
    warn,
    [Symbol.asyncDispose]: () => kept.disposeAsync(),
  };
}
