import { grantedEnv } from "../../base/env.ts";
import { InputError } from "../../base/errors.ts";
import { apiRoot, type Endpoint, modelEndpoint } from "../../config/providers.ts";
import type { ModelSettings } from "../model.ts";

/** A model's endpoint with its key, and the names that messages call it by. */
export interface Server extends Endpoint {
  key: string | undefined;
  host: string;
  /** The config table, as in `[models.default]`. */
  table: string;
  provider: string;
  model: string;
}

/** Reads the key now, so that a missing one is refused before a run starts. */
export function serverOf(settings: ModelSettings): Server {
  const endpoint = modelEndpoint(settings)!;
  const { keyEnv } = endpoint;
  const table = `[models.${settings.alias}]`;
  const key = keyEnv && grantedEnv(keyEnv)?.trim();
  if (keyEnv && !key) {
    throw new InputError(
      "missing_key",
      `${keyEnv} is not set, and the model "${settings.alias}" needs it`,
      { hint: `set ${keyEnv}, or add --model offline to answer without a language model` },
    );
  }
  if (key && /[^ -~]/.test(key)) {
    throw new InputError("invalid_key", `${keyEnv} holds characters that no API key has`, {
      hint: "copy the key again, without line breaks or typographic quotes",
    });
  }
  if (endpoint.official && !settings.model) {
    throw new InputError("missing_model", `${table} names no model`, {
      hint: 'add model = "NAME" to it',
    });
  }
  const { provider, model = "" } = settings;
  return {
    ...endpoint,
    url: apiRoot(endpoint.url),
    key,
    table,
    provider,
    model,
    host: new URL(endpoint.url).host,
  };
}
