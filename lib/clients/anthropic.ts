import Anthropic from "@anthropic-ai/sdk";
import { type Address, clientOptions, withoutVariable } from "./options.ts";

/** Anthropic's client, for any server that has the Messages API. */
export function anthropicClient(server: Address): Anthropic {
  const options = clientOptions(server);
  return withoutVariable("ANTHROPIC_CUSTOM_HEADERS", () =>
    new Anthropic({
      ...options,
      // People write the base URL with and without the version that the client adds.
      baseURL: options.baseURL.replace(/\/v1\/*$/, ""),
      streamIdleTimeout: null,
      // Each of these would otherwise come from the environment.
      openTelemetry: false,
      webhookKey: null,
    }));
}
