// Writing the authority lock, or checking it against the agents as they are now.
import { join } from "node:path";
import { InputError } from "../base/errors.ts";
import { MIB, readText, statIfPresent, writeAtomic } from "../base/files.ts";
import { isInside, portablePath, realPath } from "../base/paths.ts";
import type { Locations } from "../config/locations.ts";
import { lockFacts } from "../resolve/lock_facts.ts";
import {
  LOCK_FILE,
  type LockChange,
  lockChanges,
  parseLock,
  renderLock,
} from "../resolve/lock_file.ts";
import { loadRepository } from "../resolve/repository.ts";
import { orThrow } from "../resolve/resolver.ts";
import type { Host } from "./host.ts";
import { resolverOf } from "./plans.ts";

const MAX_LOCK_BYTES = 64 * MIB;

interface LockReport {
  file: string;
  /** How the file stood before anything was written. */
  found: "missing" | "unreadable" | "outdated" | "current";
  written: boolean;
  agents: string[];
  changes: LockChange[];
}

/** Compares the lock with the repository's agents and, unless only `checking`, brings it up to date. */
export function lockAgents(host: Host & { locations: Locations }, checking: boolean): LockReport {
  const repository = loadRepository(host.locations, host.extensions);
  const { workspace: { root }, agents } = repository.resolver;
  const path = join(repository.folder, LOCK_FILE);
  const file = portablePath(root, path);
  if (!isInside(realPath(repository.folder), realPath(path))) {
    throw new InputError("path_refused", `${file} is a symlink that leads out of its folder`, {
      hint: "delete it, and run `ctx agent lock`",
    });
  }
  const text = statIfPresent(path) && readText(path, MAX_LOCK_BYTES, file);
  const stored = text === undefined ? undefined : parseLock(text, file);
  const facts = lockFacts(repository);
  const changes = stored ? lockChanges(stored, facts) : [];
  let found: LockReport["found"] = text === undefined ? "missing" : "unreadable";
  if (stored) found = changes.length ? "outdated" : "current";
  let written = false;

  if (!checking) {
    // With the operator's files, so that a misspelt name is reported rather than locked.
    const resolver = resolverOf(host);
    orThrow((problems) => [...agents.keys()].map((name) => resolver.plan(name, problems)));
    const fresh = renderLock(facts);
    written = fresh !== text;
    if (written) writeAtomic(path, fresh);
  }
  return { file, found, written, agents: [...agents.keys()].sort(), changes };
}
