import { JOURNAL_VARIABLE, requireEnv } from "../base/env.ts";
import { holdLoginSecret, type Redact, redactor, secretNames } from "../base/secrets.ts";
import { configuredSources } from "./connector_types.ts";
import { journalSecrets } from "./journal_url.ts";
import { holdLogins } from "./mcp_logins.ts";
import { embeddingEndpoint, modelEndpoint } from "./providers.ts";
import { bindingSchema } from "./resource_schemas.ts";
import { loadResources } from "./resources.ts";
import { takenVariables } from "./script_variables.ts";
import type { Workspace } from "./workspace.ts";

/**
 * The variables to redact. One that Deno hides could not be, so that is an error. The tokens of the
 * workspace's logins are in no variable, so this also tells every redactor of them.
 */
export function configuredSecrets(workspace: Workspace): string[] {
  const names = secretVariables(workspace);
  requireEnv(names);
  holdLogins(workspace);
  const { journalUrl } = workspace.locations;
  if (!journalUrl) return names;
  for (const secret of journalSecrets(journalUrl)) holdLoginSecret(secret, JOURNAL_VARIABLE);
  return [...new Set([...names, JOURNAL_VARIABLE])];
}

/** Hides the current values of all the workspace's secrets. */
export function workspaceRedactor(workspace: Workspace): Redact {
  return redactor(configuredSecrets(workspace));
}

/** The environment variables that the workspace's files name as secrets. Reads none of them. */
export function secretVariables(workspace: Workspace): string[] {
  const { config } = workspace;
  const bindings = [...loadResources(workspace, "tool", bindingSchema).values()];
  const names = [
    ...Object.values(config.models).map((model) =>
      model.api_key_env ?? modelEndpoint(model)?.keyEnv
    ),
    embeddingEndpoint(config)?.keyEnv,
    config.server.token_env,
    ...configuredSources(workspace).flatMap(({ secrets }) => secrets),
    ...secretNames(config.mcp_servers),
    ...Object.values(config.lua_tools).flatMap((tool) => tool.env),
    // A script's `${VAR}` may be a plain setting, such as a URL; only names can tell.
    ...takenVariables("", [config.tools.script, config.profiles.script, config.agents.script])
      .secret,
    // As written, so that a binding with a fault still has its secrets hidden.
    ...bindings.flatMap(({ file }) => secretNames(file?.data)),
  ];
  return [...new Set(names.filter((name) => name !== undefined))];
}
