import type { CompiledTool } from "../tools/compiled/spec.ts";
import type { Policy } from "../config/capabilities.ts";
import type { ModelProvider } from "../models/model.ts";
import type { ProfileDefinition } from "../profiles/profile.ts";
import type { HostConnectors } from "../retrieval/connectors/connector.ts";

/** What a host program adds to ctx. */
export interface Extensions {
  /** Tools made with `defineTool`. A binding selects one by its id. */
  tools?: readonly CompiledTool[];
  /** Model providers, by the name that `provider` gives in config. */
  providers?: Readonly<Record<string, ModelProvider>>;
  /** Sources of documents, by name. Each is synced as `custom:NAME`. */
  connectors?: HostConnectors;
  /** Profiles in the host's own code, offered beside the workspace's. */
  profiles?: readonly ProfileDefinition[];
  /** The host's own policy. It applies beside the operator's `[policy]`, and a denial in either wins. */
  policy?: Policy;
}
