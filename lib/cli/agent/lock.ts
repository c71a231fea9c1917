import { join } from "node:path";
import { InputError } from "../../base/errors.ts";
import { MIB, readText, statIfPresent, writeAtomic } from "../../base/files.ts";
import { isInside, portablePath, realPath } from "../../base/paths.ts";
import { count } from "../../base/text.ts";
import { lockFacts } from "../../resolve/lock_facts.ts";
import {
  LOCK_FILE,
  type LockChange,
  lockChanges,
  parseLock,
  renderLock,
} from "../../resolve/lock_file.ts";
import { loadRepository } from "../../resolve/repository.ts";
import { resolverOf } from "../../host/plans.ts";
import { orThrow } from "../../resolve/resolver.ts";
import type { Handler } from "../command.ts";
import { noteFault } from "../report_error.ts";
import { bold, green, print, printJson, red } from "../terminal.ts";

const MAX_LOCK_BYTES = 64 * MIB;

function printChanges(changes: readonly LockChange[]): void {
  for (const [section, group] of Map.groupBy(changes, ({ section }) => section)) {
    print(bold(`[${section}]`));
    for (const { key, before, after } of group) {
      if (before !== null) print(red(`- ${key} = ${before}`));
      if (after !== null) print(green(`+ ${key} = ${after}`));
    }
    print();
  }
}

export const lock: Handler = (call) => {
  const repository = loadRepository(call.locations, call.extensions);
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
  const current = stored !== undefined && changes.length === 0;
  const checking = call.has("check");
  let written = false;

  if (!checking) {
    // With the operator's files, so that a misspelt name is reported rather than locked.
    const resolver = resolverOf(call);
    orThrow((problems) => [...agents.keys()].map((name) => resolver.plan(name, problems)));
    const fresh = renderLock(facts);
    written = fresh !== text;
    if (written) writeAtomic(path, fresh);
  }
  const failed = checking && !current;
  if (call.json) {
    printJson({ file, up_to_date: !failed, written, agents: [...agents.keys()].sort(), changes });
  } else {
    printChanges(changes);
    const summary = `${file} (${count(agents.size, "agent")})`;
    if (!failed) print(green(written ? "wrote " : "up to date: "), summary);
  }
  if (!failed) return 0;
  noteFault(
    stored
      ? `what the agents may do differs from ${file}: ${count(changes.length, "change")}`
      : `${file} ${text === undefined ? "does not exist" : "cannot be read as a lock"}`,
    `${stored ? "if that is meant, " : ""}run \`ctx agent lock\` and commit the file`,
  );
  return 1;
};
