import OpenAI from "openai";
import { type Address, clientOptions, withoutVariable } from "./options.ts";

/** OpenAI's client, for any server that has one of its APIs. Azure's differs only in its address. */
export function openAiClient(server: Address): OpenAI {
  return withoutVariable("OPENAI_CUSTOM_HEADERS", () =>
    new OpenAI({
      ...clientOptions(server),
      // Each of these would otherwise come from the environment.
      adminAPIKey: null,
      organization: null,
      project: null,
      webhookSecret: null,
    }));
}
