// What each `[connectors.TYPE]` reaches, which secrets it uses, and what a run reads to refresh it.
// The code that scans a source is in lib/retrieval/connectors, which static commands never load.
import { isSecretName } from "../base/paths.ts";
import type { Config } from "./config_schema.ts";
import { isLoopback } from "./providers.ts";
import {
  contentReach,
  endpointReach,
  pathReach,
  reach,
  SCRIPT_KEYS,
  type Verdicts,
} from "./reach.ts";
import { takenVariables } from "./script_variables.ts";
import type { Workspace } from "./workspace.ts";

type Type = keyof Config["connectors"];
type Source<T extends Type> = Config["connectors"][T][string];

/** What is known of a connector without its code. */
interface ConnectorType<Table> {
  keys: Verdicts<Table>;
  /** The variables to redact once such a source is configured. */
  secrets?(source: Table): string[];
  /** The folder that it walks, as written. A run refreshes only the sources that have one. */
  folder?(source: Table): { root: string; followsLinks: boolean };
}

const READING = "changes only how text is read";

const filesystem: ConnectorType<Source<"filesystem">> = {
  keys: {
    // The repository's globs could widen a source that the operator has put outside the workspace.
    root: (source, place, workspace) =>
      contentReach(place("include_globs", "exclude_globs"), workspace, workspace.root, source.root),
    include_globs({ include_globs = [] }, place) {
      const named = include_globs.filter((glob) =>
        !glob.startsWith("!") && glob.split("/").some(isSecretName)
      );
      return named.flatMap((glob) =>
        reach(place(), "path", `indexes ${glob}, which may hold credentials`)
      );
    },
    exclude_globs: "judged with root",
    follow_symlinks: (source, place) =>
      source.follow_symlinks
        ? reach(place(), "symlinks", "follows symlinks out of the workspace")
        : [],
    encoding: READING,
    max_extract_bytes: READING,
  },
  folder: ({ root, follow_symlinks }) => ({ root, followsLinks: follow_symlinks }),
};

/** The local path that a git URL names, if it names one. */
function localGitPath(url: string): string | undefined {
  if (/^file:\/\//i.test(url)) return decodeURIComponent(URL.parse(url)?.pathname ?? "/");
  return /^[^/\\]{2,}:/.test(url) ? undefined : url;
}

const git: ConnectorType<Source<"git">> = {
  keys: {
    url({ url }, placeOf, workspace) {
      const place = placeOf("branch", "root", "include_globs", "exclude_globs");
      const path = localGitPath(url);
      if (path !== undefined) return contentReach(place, workspace, workspace.root, path);
      // Over ssh, even this machine is entered with the operator's key. The URL has to be a plain
      // one, because git and a URL parser can differ on where an odd one's host ends.
      const isLocal = /^(git|https?):\/\/[\w.:[\]]+\//.test(url) && isLoopback(url);
      const shown = url.replace(/^(https?:\/\/)[^/]*@/i, "$1");
      return isLocal ? [] : reach(place, "endpoint", `fetches ${shown} with your git credentials`);
    },
    cache_dir: (source, place, { root }) => pathReach(place(), root, source.cache_dir),
    branch: "judged with url",
    root: "judged with url",
    include_globs: "judged with url",
    exclude_globs: "judged with url",
    shallow: "fetches less of the same",
    encoding: READING,
  },
};

const s3: ConnectorType<Source<"s3">> = {
  keys: {
    endpoint_url({ bucket, prefix, endpoint_url: url }, place) {
      const isAws = !url || /^https:\/\/s3[\w.-]*\.amazonaws\.com\/?$/.test(url);
      // Consent to another host that the repository names covers the buckets there.
      const host = isAws ? [] : endpointReach(place(), { url, official: false });
      return host.length ? host : reach(
        place("bucket", "prefix", "region", "include_globs", "exclude_globs"),
        "endpoint",
        `reads s3://${bucket}/${prefix}${isAws ? "" : ` at ${url}`} with your AWS keys`,
      );
    },
    bucket: "judged with endpoint_url",
    prefix: "judged with endpoint_url",
    region: "judged with endpoint_url",
    include_globs: "judged with endpoint_url",
    exclude_globs: "judged with endpoint_url",
    encoding: READING,
  },
  secrets: () => ["AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"],
};

const script: ConnectorType<Source<"script">> = {
  keys: SCRIPT_KEYS,
  secrets: (source) => takenVariables("", source).secret,
};

/** Every type of connector that a config can name. */
export const CONNECTOR_TYPES: { [T in Type]: ConnectorType<Source<T>> } = {
  filesystem,
  git,
  s3,
  script,
};

/** Each configured source as `TYPE:NAME`, with what its type says of it. */
export function configuredSources({ config }: Workspace) {
  const ofType = <T extends Type>(type: T) =>
    (Object.entries(config.connectors[type]) as [string, Source<T>][]).map(([name, source]) => ({
      source: `${type}:${name}`,
      secrets: CONNECTOR_TYPES[type].secrets?.(source) ?? [],
      folder: CONNECTOR_TYPES[type].folder?.(source),
    }));
  return (Object.keys(CONNECTOR_TYPES) as Type[]).flatMap(ofType);
}
