import { own } from "../base/json.ts";
import type { Config, ModelConfig } from "./config_schema.ts";

export { isLoopback } from "../base/network.ts";

/** The providers that need no endpoint and no key. */
export const OFFLINE_PROVIDERS: readonly string[] = ["extractive", "fake"];

/** A provider's own endpoint, the variable that its key is usually in, and a model that it serves. */
interface RemoteProvider {
  url: string;
  keyEnv: string;
  model: string;
}

const OPENAI = {
  url: "https://api.openai.com/v1",
  keyEnv: "OPENAI_API_KEY",
  model: "gpt-6.1-terra",
};

/** The providers that are reached over HTTP. */
export const REMOTE_PROVIDERS: Readonly<Record<string, RemoteProvider>> = {
  "openai": OPENAI,
  "openai-chat": OPENAI,
  "anthropic": {
    url: "https://api.anthropic.com",
    keyEnv: "ANTHROPIC_API_KEY",
    model: "claude-sonnet-5-6",
  },
};

/** Where requests go, and which variable holds their key. */
export interface Endpoint {
  url: string;
  /** Absent for a server that was given no key. */
  keyEnv?: string;
  /** Whether this is the provider's own endpoint. */
  official: boolean;
}

/** Whether a URL is of OpenAI's API on Azure. */
export function isAzure(url: string): boolean {
  const { hostname, searchParams } = new URL(url);
  return /\.azure\.(com|us|cn)$/.test(hostname) || searchParams.has("api-version");
}

/** A base URL as clients take it: with no endpoint's path, and with the one that Azure leaves out. */
export function apiRoot(written: string): string {
  const url = new URL(written);
  const path = url.pathname.replace(
    /(\/(chat\/completions|responses|messages|embeddings))?\/*$/,
    "",
  );
  url.pathname = path || (isAzure(written) && !url.search ? "/openai/v1" : "");
  return url.href;
}

/** The header that carries a key. Azure's versioned API takes only Entra's tokens as bearers. */
export function keyHeaders(url: string, key: string | undefined): Record<string, string> {
  if (!key) return {};
  const versioned = new URL(url).searchParams.has("api-version");
  return versioned && !key.startsWith("eyJ")
    ? { "api-key": key }
    : { authorization: `Bearer ${key}` };
}

/**
 * A model's endpoint; undefined when it has none. The provider's usual key goes only to the
 * provider's own endpoint: any other server gets a key only when `api_key_env` names one.
 */
export function modelEndpoint(model: ModelConfig): Endpoint | undefined {
  const provider = own(REMOTE_PROVIDERS, model.provider);
  const url = model.base_url ?? provider?.url;
  if (!url || OFFLINE_PROVIDERS.includes(model.provider)) return;
  const official = provider !== undefined && new URL(url).origin === new URL(provider.url).origin;
  return { url, official, keyEnv: model.api_key_env ?? (official ? provider.keyEnv : undefined) };
}

/** The embedding server's endpoint, by the same rules; undefined when embeddings are off. */
export function embeddingEndpoint({ embedding }: Config): Endpoint | undefined {
  const { provider, url, api_key_env } = embedding;
  if (provider === "openai") return modelEndpoint({ provider, base_url: url, api_key_env });
  if (provider !== "ollama") return;
  return { url: url ?? "http://localhost:11434", keyEnv: api_key_env, official: url === undefined };
}
