import { type Command, type Flag, type Overview, type Program } from "./command.ts";
import { commandsUnder, current, nextWords } from "./parse.ts";
import { bold, columns, join, type Styled } from "./terminal.ts";

/** How a flag is typed: `-c, --config FILE`. */
export function flagUsage(name: string, flag: Flag): string {
  const value = flag.choices?.join("|") ?? flag.value;
  return `${flag.short ? `-${flag.short}, ` : ""}--${name}${value ? ` ${value}` : ""}`;
}

/** How a command is typed, without its flags. */
export function commandUsage({ name, args }: Command): string {
  return args ? `${name} ${args}` : name;
}

function flagList(title: string, flags: Record<string, Flag>): Styled {
  const rows = Object.entries(flags).map(([name, flag]) => [flagUsage(name, flag), flag.help]);
  return join([bold(title), columns(rows, "  ")], "\n");
}

function commandList(title: string, commands: readonly Command[]): Styled {
  const rows = commands.map((command) => [commandUsage(command), command.summary]);
  return join([bold(title), columns(rows, "  ")], "\n");
}

/** A group's commands by name alone. A word whose commands are all in the group stands for them. */
function namesIn(group: readonly Command[], all: readonly Command[]): string[] {
  return nextWords(group, []).flatMap((word) => {
    if (commandsUnder(all, [word]).every((command) => group.includes(command))) return [word];
    const [first, ...rest] = nextWords(group, [word]);
    return [`${word} ${first}`, ...rest];
  });
}

/** Names with commas between them, in lines of at most `width`. */
function wrapped(names: readonly string[], width: number): string[] {
  return names.join(", ").match(new RegExp(`\\S.{0,${width - 2}}(,|$)`, "g")) ?? [];
}

function overviewOf({ name, commands }: Program, { daily, groups }: Overview): Styled[] {
  const shown = current(commands);
  const rest = shown.filter((command) => !daily.includes(command.name));
  const rows = Object.entries(groups).flatMap(([title, group]) => {
    const names = namesIn(rest.filter((command) => group.includes(command)), rest);
    return wrapped(names, 66).map((line, index) => [index ? "" : title, line]);
  });
  return [
    commandList("Every day:", daily.flatMap((name) => shown.filter((it) => it.name === name))),
    join([bold("More:"), columns(rows, "  ")], "\n"),
    join([
      `See \`${name} help COMMAND\` for more, and \`${name} --version\` for the version.`,
    ]),
  ];
}

/** The help for the whole program, a group or one command. */
export function helpText(program: Program, words: readonly string[]): Styled {
  const below = commandsUnder(program.commands, words);
  const command = below.find(({ name }) => name === words.join(" "));
  const others = current(below).filter((other) => other !== command);
  const usage = command ? commandUsage(command) || "[COMMAND]" : [...words, "COMMAND"].join(" ");
  const sections = [join([bold("Usage:"), ` ${program.name} ${usage} [flags]`])];
  const about = words.length ? command?.summary : program.about;
  if (about) sections.push(join([about]));
  const { overview } = program;
  if (overview && !words.length) {
    return join([...sections, ...overviewOf(program, overview)], "\n\n");
  }
  for (const [title, group] of Object.entries(overview?.groups ?? { Commands: others })) {
    const members = others.filter((other) => group.includes(other));
    if (members.length) sections.push(commandList(`${title}:`, members));
  }
  if (command?.flags) sections.push(flagList("Flags:", command.flags));
  const version = { version: { short: "V", help: "Show the version" } };
  sections.push(flagList("Global flags:", { ...program.flags, ...words.length ? {} : version }));
  return join(sections, "\n\n");
}
