import { type Command, type Flag, GLOBAL_FLAGS } from "../command.ts";
import { commandsUnder, current as offered, nextWords, select } from "../parse.ts";
import { FILES } from "./scripts.ts";

/** A word to offer, and what it means. */
export type Candidate = [value: string, description: string];

/** The kinds of name that a workspace's files define. */
export type NameKind = "agent" | "binding" | "model" | "source";

/** Looks names up, in the workspace of `configFile` if the command line gives one. */
export type Names = (kind: NameKind, configFile: string | undefined) => Promise<Candidate[]>;

function kindOf(place: string, command = ""): NameKind | undefined {
  if (place === "ALIAS") return "model";
  if (place === "SOURCE" || place === "TYPE:NAME") return "source";
  if (place !== "NAME" || / (new|init|test)$/.test(command)) return undefined;
  if (command.startsWith("agent ")) return "agent";
  return command.startsWith("tool bindings ") ? "binding" : undefined;
}

/** Sorts typed words as the parser will: positional arguments, flags' values, a flag left open. */
function scan(words: readonly string[], flags: Record<string, Flag>) {
  const args: string[] = [];
  const values: Record<string, string | undefined> = {};
  let open: string | undefined;
  let literal = false;
  for (const word of words) {
    if (open) [values[open], open] = [word, undefined];
    else if (literal || !/^-./.test(word)) args.push(word);
    else if (word === "--") literal = true;
    else {
      const [typed, value] = word.split(/=(.*)/s);
      const name = Object.keys(flags).find((name) =>
        typed === `--${name}` || typed === `-${flags[name]!.short}`
      );
      if (name && flags[name]!.value && value === undefined) open = name;
      else if (name) values[name] = value;
    }
  }
  return { args, values, open, literal };
}

/** What the last of `typed`, the words after `ctx`, can become. */
export async function candidates(
  commands: readonly Command[],
  typed: readonly string[],
  names: Names,
): Promise<Candidate[] | typeof FILES> {
  const current = typed.at(-1) ?? "";
  const before = typed.slice(typed.length > 1 && typed[0] === "help" ? 1 : 0, -1);
  const { words, command, rest } = select(commands, before);
  const flags = { ...command?.flags, ...GLOBAL_FLAGS };
  const { args, values, open, literal } = scan(rest, flags);

  const matching = (all: Candidate[]) => all.filter(([value]) => value.startsWith(current));
  /** `places` are a placeholder's alternatives: words in lower case stand for themselves. */
  const fill = async (places: readonly string[], commandName?: string, prefix = "") => {
    if (places.some((place) => /^(FILE|DIR|PATH)$/.test(place))) return FILES;
    const found = await Promise.all(places.map((place): Candidate[] | Promise<Candidate[]> => {
      const kind = kindOf(place, commandName);
      return kind ? names(kind, values.config) : /^[a-z]/.test(place) ? [[place, ""]] : [];
    }));
    return matching(found.flat().map(([value, help]) => [prefix + value, help]));
  };
  const valuesOf = (flag?: Flag, prefix?: string) =>
    fill(flag?.choices ?? (flag?.value ? [flag.value] : []), undefined, prefix);

  if (open) return await valuesOf(flags[open]);
  if (!literal && current.startsWith("-")) {
    const joined = /^--([^=]+)=/.exec(current);
    if (joined) return valuesOf(flags[joined[1]!], joined[0]);
    const left = Object.entries(flags).filter(([name, flag]) =>
      flag.repeatable || !(name in values)
    );
    return matching(left.map(([name, { help }]) => [`--${name}`, help]));
  }
  const next = args.length || literal ? [] : nextWords(offered(commands), words);
  if (next.length) {
    return matching(next.map((word) => {
      const path = [...words, word];
      const own = commandsUnder(commands, path).find(({ name }) => name === path.join(" "));
      return [word, own?.summary ?? nextWords(offered(commands), path).join(", ")];
    }));
  }
  const places = command?.args?.split(" ") ?? [];
  const place = places[args.length] ?? places.find((place) => place.includes("..."));
  return fill(place?.replace(/[[\].]/g, "").split("|") ?? [], command?.name);
}
