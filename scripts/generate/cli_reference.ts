import { type Command, type Flag, GLOBAL_FLAGS, type Overview } from "../../lib/cli/command.ts";
import { commandUsage, flagUsage } from "../../lib/cli/help.ts";
import { current } from "../../lib/cli/parse.ts";

const row = (...cells: string[]) =>
  `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;

function table(heading: string[], rows: string[][]): string {
  return [heading, heading.map(() => "-"), ...rows].map((cells) => row(...cells)).join("\n");
}

function flagText(name: string, flag: Flag): string {
  const notes = [flag.required && "Required", flag.repeatable && "Repeatable"];
  return `\`${flagUsage(name, flag)}\`: ${[flag.help, ...notes].filter(Boolean).join(". ")}`;
}

/** A command with its flags. One that an earlier command has explained is only named. */
function entry(command: Command, explained: Set<string>): string {
  const flags = Object.entries(command.flags ?? {});
  const { known = [], fresh = [] } = Object.groupBy(
    flags,
    (flag) => explained.has(flagText(...flag)) ? "known" : "fresh",
  );
  const texts = fresh.map((flag) => flagText(...flag));
  texts.forEach((text) => explained.add(text));
  if (known.length) texts.push(`As above: \`${known.map(([name]) => `--${name}`).join(" ")}\``);
  const isStatic = typeof command.needs !== "function" && command.needs.length === 0;
  return [
    `- **\`ctx ${commandUsage(command)}\`** ${command.summary}.${isStatic ? " Static." : ""}`,
    ...texts.map((text) => `  - ${text}`),
  ].join("\n");
}

/** The text of docs/cli.md. */
export function cliReference({ groups }: Overview): string {
  const explained = new Set<string>();
  return [
    "<!-- Written by `deno task generate` from the command tree. -->",
    "# CLI reference",
    "Data goes to stdout; progress, questions and errors go to stderr. Put `--` before an argument " +
    "that starts with a dash. `continual COMMAND` is `ctx harness COMMAND`.",
    "Each command gives up the Deno permissions that it does not need. A static one keeps only " +
    "read: it writes nothing, starts no process and uses no network.",
    "## Global flags",
    Object.entries(GLOBAL_FLAGS).map((flag) => `- ${flagText(...flag)}`).join("\n"),
    "`ctx --version` prints the version.",
    "## Exit codes",
    table(["Code", "Meaning"], [
      ["0", "Success"],
      ["1", "The run or the command failed"],
      ["2", "Bad usage, config or input"],
      ["3", "The run waits for a decision"],
      ["4", "The run cannot be resumed as it stands ([runs.md](runs.md))"],
      ["5", "A budget ran out"],
      ["130", "Stopped by a signal, or by `ctx agent cancel`"],
    ]),
    ...Object.entries(groups).flatMap(([title, commands]) => [
      `## ${title}`,
      current(commands).map((command) => entry(command, explained)).join("\n"),
    ]),
  ].join("\n\n");
}
