import type { Consent } from "../../config/consent.ts";
import { sourceNames, type Workspace } from "../../config/workspace.ts";
import type { ScriptHost } from "../../lua/job.ts";
import type { Connector, HostConnectors } from "./connector.ts";

type Open = (
  workspace: Workspace,
  name: string,
  consent: Consent,
  log: ScriptHost["log"],
) => Connector;

/** The connector of each `[connectors.TYPE]`, loaded only when such a source is synced. */
const TYPES: Record<string, () => Promise<Open>> = {
  filesystem: async () => (await import("./filesystem.ts")).filesystemConnector,
  git: async () => (await import("./git/mod.ts")).gitConnector,
  s3: async () => (await import("./s3.ts")).s3Connector,
  script: async () => (await import("./script.ts")).scriptConnector,
};

/** Every source that can be synced, as `TYPE:NAME`. */
export function allSources(workspace: Workspace, host: HostConnectors = {}): string[] {
  return [...sourceNames(workspace.config), ...Object.keys(host).map((name) => `custom:${name}`)];
}

/** The type and the name of a source. */
export function splitSource(source: string): [type: string, name: string] {
  const colon = source.indexOf(":");
  return [source.slice(0, colon), source.slice(colon + 1)];
}

/** The connector of one of {@link allSources}, once its reach has consent. */
export async function openConnector(
  workspace: Workspace,
  source: string,
  options: { consent: Consent; connectors?: HostConnectors; onLog?: ScriptHost["log"] },
): Promise<Connector> {
  const [type, name] = splitSource(source);
  if (type === "custom") return options.connectors![name]!;
  const { consent } = options;
  await consent.requireFor(`connectors.${type}.${name}`);
  const open = await TYPES[type]!();
  return open(workspace, name, consent, options.onLog);
}
