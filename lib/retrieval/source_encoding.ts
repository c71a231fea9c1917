import { own } from "../base/json.ts";
import type { Config } from "../config/config_schema.ts";

/** The configured encoding of the files of `TYPE:NAME`. Local files default to the workspace's. */
export function sourceEncoding(config: Config, source: string): string | undefined {
  const [type, name = ""] = source.split(":");
  if (type === "git" || type === "s3") return config.connectors[type][name]?.encoding;
  if (type !== "filesystem") return;
  return own(config.connectors.filesystem, name)?.encoding ?? config.workspace.encoding;
}
