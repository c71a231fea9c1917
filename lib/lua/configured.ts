// Scripts outside an agent run, which have every host API, and the network and the environment
// only with the operator's consent.
import { grantedEnv } from "../base/env.ts";
import type { Json, JsonObject } from "../base/json.ts";
import { redactDeep, redactor } from "../base/secrets.ts";
import { HOST_APIS, type ScriptConfig } from "../config/config_schema.ts";
import { configuredSecrets } from "../config/configured_secrets.ts";
import type { Consent } from "../config/consent.ts";
import { resourcePath, type Workspace } from "../config/workspace.ts";
import { ANY } from "../sandbox/grants.ts";
import { scriptFence } from "./fence.ts";
import {
  type Declaration,
  type ScriptCall,
  ScriptError,
  type ScriptHost,
  type ScriptJob,
  type ScriptKind,
  type ScriptRunner,
} from "./job.ts";
import { readScript } from "./read_script.ts";
import { takenVariables, VARIABLE } from "../config/script_variables.ts";

/** Where configured scripts run. */
export interface ScriptPlace extends Pick<ScriptHost, "context" | "log"> {
  workspace: Workspace;
  consent: Consent;
  runner: ScriptRunner;
}

/** A script and its settings. */
export interface ScriptEntry {
  kind: ScriptKind;
  config: ScriptConfig;
  /** Its config table, such as `tools.script.echo`. Absent for a file named on the command line. */
  subject?: string;
}

/** A script that was read once. Later edits, which have no consent yet, do not reach it. */
export interface OpenScript {
  file: string;
  declare(signal?: AbortSignal): Promise<Declaration>;
  call(args: JsonObject, signal?: AbortSignal): Promise<Json>;
}

/** A connector pages through a whole source; the others answer a client that waits. */
const DEFAULT_SECONDS = { tool: 30, profile: 30, connector: 300 };

function settingsOf(own: JsonObject, refusal: string | undefined, unset: (name: string) => void) {
  const withheld: Record<string, string> = {};
  const expand = (text: string) =>
    text.replace(VARIABLE, (_, name) => grantedEnv(name) ?? (unset(name), ""));
  const entries = Object.entries(own).flatMap(([key, value]) => {
    const [variable] = JSON.stringify(value).match(VARIABLE) ?? [];
    if (!variable) return [[key, value]];
    if (refusal === undefined) return [[key, redactDeep(value, expand)]];
    withheld[key] = `config.${key} needs ${variable} from the environment: ${refusal}`;
    return [];
  });
  return { config: Object.fromEntries(entries), withheld };
}

/** Only `--trust` covers reach that no `ctx trust` has ever listed. */
function trustsAll(consent: Consent): boolean {
  const unlisted = { subject: "", description: "", file: "", line: 0, hash: "" };
  return consent.missing([{ ...unlisted, kind: "script" }]).length === 0;
}

/** Reads a script and settles what it may use. Secrets are hidden in all that comes back. */
export async function openScript(place: ScriptPlace, entry: ScriptEntry): Promise<OpenScript> {
  const { workspace, consent, runner, context } = place;
  const { kind, subject, config: { path, timeout, ...own } } = entry;
  if (subject) await consent.requireFor(subject);
  const real = resourcePath(workspace, path);
  const script = {
    ...readScript(real, workspace.resourceRoot),
    fence: scriptFence(workspace, real),
  };
  const trusted = subject ? consent.covers(subject) : trustsAll(consent);
  const remedy = subject
    ? "review it and run `ctx trust`, or pass --trust"
    : "pass --trust, or add it to the config and run `ctx trust`";
  const reach = trusted ? [ANY] : [];
  const job: ScriptJob = {
    script,
    kind,
    access: { apis: HOST_APIS, hosts: reach, env: reach, remedy },
    timeoutSeconds: timeout ?? DEFAULT_SECONDS[kind],
  };
  const secrets = configuredSecrets(workspace);
  const taken = takenVariables(script.source, own);
  // A variable that is a plain setting is the script's to return, but stays out of messages too.
  const redact = redactor([...secrets, ...taken.secret]);
  const redactMessage = redactor([...secrets, ...taken.all]);
  const log: ScriptHost["log"] = (level, text) =>
    place.log?.(level, `${script.file}: ${redactMessage(text)}`);
  const run = async (call: ScriptCall | undefined, signal?: AbortSignal) => {
    try {
      return redactDeep(await runner.run({ ...job, call }, { signal, context, log }), redact);
    } catch (error) {
      if (!(error instanceof ScriptError)) throw error;
      throw new ScriptError(error.code, redactMessage(error.message), error.cutShort);
    }
  };
  // TOML dates become text here, as they would on the way to a child process.
  const plain = JSON.parse(JSON.stringify(own));
  const unset = (name: string) => log("warn", `${name} is not set, so \${${name}} is empty`);
  let settings: ReturnType<typeof settingsOf> | undefined;
  return {
    file: script.file,
    declare: (signal) => run(undefined, signal) as Promise<Declaration>,
    async call(args, signal) {
      settings ??= settingsOf(plain, trusted ? undefined : remedy, unset);
      return await run({ args, ...settings }, signal);
    },
  };
}
