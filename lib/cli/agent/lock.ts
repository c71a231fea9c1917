import { count } from "../../base/text.ts";
import { lockAgents } from "../../host/lock.ts";
import type { LockChange } from "../../resolve/lock_file.ts";
import type { Handler } from "../command.ts";
import { noteFault } from "../report_error.ts";
import { bold, green, print, printJson, red } from "../terminal.ts";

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
  const checking = call.has("check");
  const { file, found, written, agents, changes } = lockAgents(call, checking);
  const failed = checking && found !== "current";
  if (call.json) {
    printJson({ file, up_to_date: !failed, written, agents, changes });
  } else {
    printChanges(changes);
    const summary = `${file} (${count(agents.length, "agent")})`;
    if (!failed) print(green(written ? "wrote " : "up to date: "), summary);
  }
  if (!failed) return 0;
  const differs = found === "outdated";
  noteFault(
    differs
      ? `what the agents may do differs from ${file}: ${count(changes.length, "change")}`
      : `${file} ${found === "missing" ? "does not exist" : "cannot be read as a lock"}`,
    `${differs ? "if that is meant, " : ""}run \`ctx agent lock\` and commit the file`,
  );
  return 1;
};
