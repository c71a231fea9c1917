// The cases of a batch, all checked before any runs.
import { CtxError, InputError, type Problem, ValidationError } from "../base/errors.ts";
import { MIB } from "../base/files.ts";
import { isObject } from "../base/json.ts";
import { suggest } from "../base/suggest.ts";
import { oneLine } from "../base/text.ts";
import { checkInput } from "../runtime/start.ts";
import { entriesOf, type Entry, type Report } from "./entries.ts";
import { EXPECTATIONS, type Expectations, expectationsOf } from "./expectations.ts";

export const MAX_CASES_BYTES = 64 * MIB;
const MAX_ID_LENGTH = 200;
/** After this many, more faults would only bury the first. */
const MAX_PROBLEMS = 100;

/** A case as a program gives it. Its id is by default its number, from 1. */
export interface CaseDefinition {
  id?: string;
  input: string;
  expect?: { [Name in keyof Expectations]: Expectations[Name] | string };
}

export interface Case {
  id: string;
  input: string;
  expect: Expectations;
  /** Its number among the cases, from 1. */
  position: number;
  line: number;
}

/** Cases as the text of a file, with the name that errors give it. */
export interface CasesText {
  name: string;
  text: string;
}

export interface CaseRules {
  /** Reports what is wrong with a well-formed case in this batch. */
  check(found: Case, fault: (message: string, hint: string) => void): void;
  warn(message: string): void;
}

const FIELDS = ["id", "input", "expect"];

/** A field that was surely meant to count is a fault: without it, a case would pass untested. */
function hintForStray(name: string): string | undefined {
  if (EXPECTATIONS.includes(name)) return `put it inside "expect": {"${name}": …}`;
  const hint = suggest(name, [...FIELDS, ...EXPECTATIONS]);
  const isMeant = /^(_*expect|assert|ideal|(correct_|reference_)?(answer|output)$)/i.test(name) ||
    (name.length > 3 && hint.startsWith("did you mean"));
  return isMeant ? `${hint}. A name that starts with # is left alone` : undefined;
}

function caseOf({ line, value }: Entry, position: number, report: Report): Case | undefined {
  const fault = (message: string, hint: string) => void report(line, message, hint);
  const like = 'write it like {"id": "port", "input": "Which port?"}';
  if (!isObject(value)) return fault("a case must be an object", like);
  const [id, input] = [value.id ?? position, value.input];
  const expect = expectationsOf(value.expect ?? {}, fault);
  if (input === undefined) return fault('this case has no "input"', like);
  if (typeof input !== "string") return fault('"input" must be a text', like);
  try {
    checkInput(input, undefined);
  } catch (error) {
    if (!(error instanceof CtxError)) throw error;
    fault(error.message, error.hint!);
  }
  if (typeof id === "object" || !String(id).trim() || String(id).length > MAX_ID_LENGTH) {
    return fault(`"id" must be a text of 1 to ${MAX_ID_LENGTH} characters`, like);
  }
  return { id: String(id).toWellFormed(), input, expect, position, line };
}

/** Throws a `ValidationError` with every fault, each with its line. */
export async function readCases(
  source: CasesText | readonly CaseDefinition[],
  rules: CaseRules,
): Promise<Case[]> {
  const file = "text" in source ? source.name : "cases";
  const problems: Problem[] = [];
  const report: Report = (line, message, hint) => problems.push({ file, line, message, hint });
  const entries: Entry[] = "text" in source
    ? await entriesOf(source.text, file, report)
    : source.map((value, at) => ({ line: at + 1, value: JSON.parse(JSON.stringify(value)) }));

  const cases = new Map<string, Case>();
  const fields = new Set(FIELDS);
  const ignored: string[] = [];
  for (const [at, entry] of entries.entries()) {
    for (const name of Object.keys(isObject(entry.value) ? entry.value : {})) {
      if (fields.has(name) || name.startsWith("#")) continue;
      fields.add(name);
      const hint = hintForStray(name);
      if (hint) report(entry.line, `unknown field "${oneLine(name, 60)}"`, hint);
      else ignored.push(name);
    }
    const found = caseOf(entry, at + 1, report);
    if (!found) continue;
    rules.check(found, (...fault) => report(found.line, ...fault));
    const first = cases.getOrInsert(found.id, found);
    if (first === found) continue;
    report(
      found.line,
      `the id "${found.id}" is also that of the case on line ${first.line}`,
      "give each case an id of its own; one without an id has its number",
    );
  }
  if (problems.length) {
    throw new ValidationError(problems.sort((a, b) => a.line - b.line).slice(0, MAX_PROBLEMS));
  }
  if (cases.size === 0) {
    throw new InputError("usage", `${file} holds no cases`, {
      hint: 'write one on each line, such as {"input": "Which port?"}',
    });
  }
  if (ignored.length) rules.warn(`${file}: ctx does not read ${oneLine(ignored.join(", "), 200)}`);
  return [...cases.values()];
}
