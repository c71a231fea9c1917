import arg from "arg";
import { InputError, messageOf } from "../base/errors.ts";
import { suggest } from "../base/suggest.ts";
import { type Command, type Flag, GLOBAL_FLAGS } from "./command.ts";

/** Flag values by name, without the dashes. */
export type FlagValues = Record<string, string | number | boolean | string[] | undefined>;

/** The words that name a command or a group, and the rest of the command line. */
export interface Selection {
  words: string[];
  command?: Command;
  rest: string[];
}

/** The commands at or below `words`. */
export function commandsUnder(commands: readonly Command[], words: readonly string[]): Command[] {
  return commands.filter(({ name }) =>
    `${name} `.startsWith(words.map((word) => `${word} `).join(""))
  );
}

/** The commands that are offered to a reader: all but the older spellings. */
export function current(commands: readonly Command[]): Command[] {
  return commands.filter(({ deprecated }) => !deprecated);
}

/** The words that can follow `words`. */
export function nextWords(commands: readonly Command[], words: readonly string[]): string[] {
  const next = commandsUnder(commands, words).map(({ name }) => name.split(" ")[words.length]);
  return [...new Set(next.filter((word): word is string => Boolean(word)))];
}

/** Finds the command. Global flags may stand before, between or after its words. */
export function select(commands: readonly Command[], argv: readonly string[]): Selection {
  const words: string[] = [];
  const rest: string[] = [];
  const named = () => commands.find(({ name }) => name === words.join(" "));
  let at = 0;
  for (; at < argv.length && argv[at] !== "--"; at++) {
    const word = argv[at]!;
    const choices = nextWords(commands, words);
    if (choices.length === 0) break;
    if (word.startsWith("-")) {
      rest.push(word);
      const flags = Object.entries({ ...GLOBAL_FLAGS, ...named()?.flags });
      const takesValue = flags.some(([name, flag]) =>
        flag.value && (word === `--${name}` || word === `-${flag.short}`)
      );
      if (takesValue && at + 1 < argv.length) rest.push(argv[++at]!);
    } else if (choices.includes(word)) words.push(word);
    else {
      throw new InputError("usage", `unknown command "${[...words, word].join(" ")}"`, {
        hint: suggest(word, nextWords(current(commands), words), "Commands"),
      });
    }
  }
  return { words, command: named(), rest: [...rest, ...argv.slice(at)] };
}

function checked(name: string, flag: Flag, value: FlagValues[string], usage: string) {
  const refuse = (message: string, hint = usage) => new InputError("usage", message, { hint });
  if (value === undefined && flag.required) throw refuse(`--${name} is required`);
  if (typeof value !== "string") return value;
  if (flag.choices && !flag.choices.includes(value)) {
    throw refuse(`--${name} cannot be "${value}"`, suggest(value, flag.choices));
  }
  if (flag.min === undefined) return value;
  if (/^\d{1,15}$/.test(value) && Number(value) >= flag.min) return Number(value);
  throw refuse(`--${name} takes a whole number of at least ${flag.min}, not "${value}"`);
}

/** Parses and checks a command's flags and positional arguments. */
export function parse(
  program: string,
  command: Command,
  argv: string[],
): { args: string[]; flags: FlagValues } {
  const declared = Object.entries({ ...command.flags, ...GLOBAL_FLAGS });
  const spec: arg.Spec = {};
  for (const [name, flag] of declared) {
    spec[`--${name}`] = !flag.value ? Boolean : flag.repeatable ? [String] : String;
    if (flag.short) spec[`-${flag.short}`] = `--${name}`;
  }
  const usage = `usage: ${
    [program, command.name, command.args].filter(Boolean).join(" ")
  }; see --help`;
  let parsed: Record<string, FlagValues[string]> & { _: string[] };
  try {
    parsed = arg(spec, { argv });
  } catch (error) {
    const unknown = /unexpected option: (.*)/s.exec(messageOf(error))?.[1];
    if (!unknown) throw new InputError("usage", messageOf(error), { hint: usage });
    const flags = suggest(unknown, declared.map(([name]) => `--${name}`), "Flags");
    throw new InputError("usage", `unknown flag ${unknown}`, {
      hint: `${flags}. Put -- before an argument that starts with a dash`,
    });
  }
  const args = parsed._;
  const places = command.args?.split(" ") ?? [];
  const missing = places.filter((place) => !place.startsWith("["))[args.length];
  if (missing) throw new InputError("usage", `missing ${missing}`, { hint: usage });
  if (args.length > places.length && !command.args?.includes("...")) {
    throw new InputError("usage", `unexpected argument "${args[places.length]}"`, {
      hint: `quote an argument that has spaces; ${usage}`,
    });
  }
  const flags = declared.map((
    [name, flag],
  ) => [name, checked(name, flag, parsed[`--${name}`], usage)]);
  return { args, flags: Object.fromEntries(flags) };
}
