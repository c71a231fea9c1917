// What a case may expect of its run, and whether the run did so.
import { messageOf } from "../base/errors.ts";
import { isObject, type Json, type JsonObject } from "../base/json.ts";
import { schemaFault, strictPattern } from "../base/json_schema.ts";
import { suggest } from "../base/suggest.ts";
import { oneLine, withLf } from "../base/text.ts";
import { checkOutput } from "../core/answer.ts";
import { type RunState, subtree } from "../core/state.ts";

/** What a run has to do to pass, besides completing. */
export interface Expectations {
  /** Texts that the answer has, in the same case. */
  contains?: string[];
  not_contains?: string[];
  /** Regular expressions of JavaScript. One may start with flags, such as `(?i)`. */
  matches?: string[];
  /** A JSON Schema that the answer fits. */
  json?: JsonObject;
  /** Tools that ran, in the run or in a child. */
  called?: string[];
  /** Tools that no model asked for, whether or not they would have been allowed. */
  not_called?: string[];
  /** A program that exits with 0, in the sandbox, on the staged run's files. */
  check?: string[];
}

export const EXPECTATIONS: readonly string[] = [
  "contains",
  "not_contains",
  "matches",
  "json",
  "called",
  "not_called",
  "check",
];

const MATCH_TIMEOUT_MS = 1000;

function regexOf(pattern: string): RegExp {
  const [head = "", flags = ""] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
  return new RegExp(strictPattern(pattern.slice(head.length)), `u${flags}`);
}

type Fault = (message: string, hint: string) => void;

function textsOf(name: string, value: Json, fault: Fault): string[] {
  const isArgv = name === "check";
  const items = Array.isArray(value) || isArgv ? value : [value];
  const isText = (item: Json, at: number) =>
    typeof item === "number" || (typeof item === "string" && (item !== "" || (isArgv && at > 0)));
  if (Array.isArray(items) && items.every(isText) && (items.length || !isArgv)) {
    return items.map(String);
  }
  fault(
    `"${name}" must be a list of texts, none of them empty`,
    `write it like "${name}": ${isArgv ? '["npm", "test"]' : '["one", "two"]'}`,
  );
  return [];
}

/** The `expect` of a case, with each single text made a list. */
export function expectationsOf(written: Json, fault: Fault): Expectations {
  const expect: Expectations = {};
  if (!isObject(written)) {
    fault('"expect" must be an object', 'write it like "expect": {"contains": ["4711"]}');
    return expect;
  }
  for (const [name, value] of Object.entries(written)) {
    if (!EXPECTATIONS.includes(name)) {
      fault(`unknown expectation "${oneLine(name, 60)}"`, suggest(name, EXPECTATIONS));
    } else if (value === null) continue;
    else if (name === "json") {
      const why = schemaFault(value);
      if (why) fault(`"json" is not a JSON Schema: ${why}`, 'write it like {"type": "object"}');
      else expect.json = value as JsonObject;
    } else expect[name as Exclude<keyof Expectations, "json">] = textsOf(name, value, fault);
  }
  for (const pattern of expect.matches ?? []) {
    try {
      regexOf(pattern);
    } catch (error) {
      fault(`"matches": ${oneLine(messageOf(error), 300)}`, "write a pattern of JavaScript");
    }
  }
  return expect;
}

let stoppable: Promise<(work: () => string[]) => string[]> | undefined;

/** What `work` finds, unless it runs too long: a pattern can backtrack for years. */
async function inTime(subject: string, work: () => string[]): Promise<string[]> {
  const run = await (stoppable ??= import("node:vm").then(({ createContext, Script }) => {
    const [context, script] = [createContext({}), new Script("work()")];
    return (work) =>
      script.runInContext(Object.assign(context, { work }), { timeout: MATCH_TIMEOUT_MS });
  }));
  try {
    return run(work);
  } catch (error) {
    const timedOut = (error as { code?: string }).code === "ERR_SCRIPT_EXECUTION_TIMEOUT";
    const why = timedOut ? "it took over a second; simplify the pattern" : messageOf(error);
    return [`${subject} could not be applied: ${why}`];
  }
}

const plain = (text: string) => withLf(text).normalize();
const quoted = (text: string) => JSON.stringify(text.length > 200 ? oneLine(text, 200) : text);

/** Each way in which a completed run falls short, but for its `check`. */
export async function unmet(expect: Expectations, state: RunState): Promise<string[]> {
  const { contains = [], not_contains = [], called = [], not_called = [], json } = expect;
  const answer = plain(state.output!.text);
  const calls = subtree(state).flatMap(({ calls }) => [...calls.values()]);
  const has = (text: string) => answer.includes(plain(text));
  const asked = (tool: string) => calls.filter(({ name }) => name === tool);
  const failures = [
    ...contains.filter((text) => !has(text)).map((it) => `the answer lacks ${quoted(it)}`),
    ...not_contains.filter(has).map((it) => `the answer contains ${quoted(it)}`),
    ...called.filter((tool) => !asked(tool).some(({ started }) => started))
      .map((tool) => `${tool} ${asked(tool).length ? "was refused" : "was not called"}`),
    ...not_called.filter((tool) => asked(tool).length).map((tool) => `${tool} was called`),
  ];
  for (const pattern of expect.matches ?? []) {
    const shown = `/${oneLine(pattern, 200)}/`;
    const test = () =>
      regexOf(plain(pattern)).test(answer.trim()) ? [] : [`the answer does not match ${shown}`];
    failures.push(...await inTime(shown, test));
  }
  if (!json) return failures;
  return failures.concat(
    await inTime("the schema", () => {
      const { faults } = checkOutput(state.output!.text, json);
      return faults ? [`the answer does not fit the schema: ${faults}`] : [];
    }),
  );
}
