import { join, resolve } from "node:path";
import { JOURNAL_VARIABLE, mayRead, optionalEnv } from "../base/env.ts";

/** What the environment says about where things are. Read once, before env access is given up. */
export interface Locations {
  cwd: string;
  /** An explicit config file, from `--config` or `CTX_CONFIG`. */
  configFile?: string;
  /** The operator's config folder; absent on a machine with no home folder. */
  globalDir?: string;
  /** Where journals and consents are kept; absent on a machine with no home folder. */
  stateDir?: string;
  /** A PostgreSQL URL, from `CTX_JOURNAL_URL`, which puts the journal there. It is a secret. */
  journalUrl?: string;
  /** The variables that place the continual harness, with their values. */
  harnessEnv?: Readonly<Record<string, string | undefined>>;
  /** The variables that place git's own config and the repository, with their values. */
  gitEnv?: Readonly<Record<string, string | undefined>>;
  /** Variables that could have placed the config or the state elsewhere, but that Deno hides. */
  hidden?: readonly string[];
}

const HARNESS_VARIABLES = [
  "CONTINUAL_HARNESS_DIR",
  "RLM_HARNESS_STATE_DIR",
  "RLM_SESSION_DIR",
  "CONTINUAL_HARNESS_GLOBAL_DIR",
  "RLM_GLOBAL_HARNESS_STATE_DIR",
  "PRIME_AGENT_CODING_AGENT_DIR",
  "PI_CODING_AGENT_DIR",
  "HOME",
  "USERPROFILE",
];

/** The variables by which git finds the user's and the system's config. */
export const GIT_VARIABLES: readonly string[] = [
  "HOME",
  "XDG_CONFIG_HOME",
  "GIT_CONFIG_GLOBAL",
  "GIT_CONFIG_SYSTEM",
  "GIT_CONFIG_NOSYSTEM",
];

/** The variables by which git finds a repository, as in a hook or for a bare one's working tree. */
const REPOSITORY_VARIABLES = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"];

/** The variables that {@link findLocations} reads. */
export const LOCATION_VARIABLES: readonly string[] = [
  "CTX_CONFIG",
  "CTX_CONFIG_DIR",
  "CTX_STATE_DIR",
  "XDG_STATE_HOME",
  JOURNAL_VARIABLE,
  ...new Set([...GIT_VARIABLES, ...REPOSITORY_VARIABLES, ...HARNESS_VARIABLES]),
];

function valuesOf(names: readonly string[]): Record<string, string | undefined> {
  return Object.fromEntries(names.map((name) => [name, optionalEnv(name)]));
}

/** Fills in from the environment whatever `given` leaves out. */
export function findLocations(given: Partial<Locations> = {}): Locations {
  const cwd = resolve(given.cwd ?? Deno.cwd());
  const hidden = new Set<string>();
  const read = (name: string) => mayRead(name) ? optionalEnv(name) : void hidden.add(name);
  const absolute = (path: string | undefined) => path && resolve(cwd, path);
  const folder = (own: string, xdg: string, fallback: string) => {
    const named = read(own);
    if (named) return named;
    const base = read(xdg);
    if (base) return join(base, "ctx");
    const home = read("HOME") ?? read("USERPROFILE");
    return home && join(home, fallback, "ctx");
  };
  return {
    cwd,
    configFile: absolute(given.configFile ?? read("CTX_CONFIG")),
    globalDir: absolute(given.globalDir ?? folder("CTX_CONFIG_DIR", "XDG_CONFIG_HOME", ".config")),
    stateDir: absolute(given.stateDir ?? folder("CTX_STATE_DIR", "XDG_STATE_HOME", ".local/state")),
    journalUrl: given.journalUrl ?? read(JOURNAL_VARIABLE),
    harnessEnv: given.harnessEnv ?? valuesOf(HARNESS_VARIABLES),
    gitEnv: given.gitEnv ?? {
      ...valuesOf([...GIT_VARIABLES, ...REPOSITORY_VARIABLES]),
      HOME: optionalEnv("HOME") ?? optionalEnv("USERPROFILE"),
    },
    hidden: [...hidden],
  };
}
