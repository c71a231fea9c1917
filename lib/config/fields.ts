// Building blocks of the file schemas. zod/mini keeps the static commands' start-up small.
import * as z from "zod/mini";
import { isEncoding } from "../base/text.ts";
import { CAPABILITIES } from "./capabilities.ts";

/** A table with exactly these keys. An unknown key's issue carries the allowed ones. */
export function table<Shape extends z.core.$ZodLooseShape>(shape: Shape) {
  return z.strictObject(shape, {
    error: (issue) => issue.code === "unrecognized_keys" ? Object.keys(shape).join() : undefined,
  });
}

/** A table that may be left out, in which case its defaults apply. */
export function section<Shape extends z.core.$ZodLooseShape>(shape: Shape) {
  const schema = table(shape);
  return z.prefault(schema, {} as z.input<typeof schema>);
}

/** A value with a default. */
export const or = z._default;

export const text = z.string().check(z.minLength(1));
export const texts = z.array(text);

const NAME = String.raw`^[\p{L}\p{N}_][\p{L}\p{N}_.-]{0,127}$`;

/** Unicode's classes take milliseconds to compile, so a name in ASCII is spared them. */
export const name = z.string().check(
  z.refine(
    (value) => /^\w[\w.-]{0,127}$/.test(value) || new RegExp(NAME, "u").test(value),
    'use up to 128 letters, digits, "_", "." and "-", starting with a letter or digit',
  ),
  z.meta({ pattern: NAME }),
);

/** Tables keyed by names that the user chooses. */
export function named<Entry extends z.ZodMiniType>(entry: Entry) {
  return or(z.record(name, entry), {} as Record<string, z.output<Entry>>);
}

export function integer(min: number, max: number = Number.MAX_SAFE_INTEGER) {
  return z.int().check(z.gte(min), z.lte(max));
}

export const seconds = z.number().check(z.positive());
export const amount = z.number().check(z.gte(0));

export const envName = z.string().check(
  z.regex(
    /^[A-Za-z_][A-Za-z0-9_]*$/,
    "give the name of an environment variable, such as MY_TOKEN, not its value",
  ),
);

export const encoding = z.string().check(
  z.refine(isEncoding, 'give the name of an encoding, such as "windows-1252" or "shift_jis"'),
);

export const httpUrl = z.string().check(
  z.refine(
    (value) => /^https?:\/\//i.test(value) && URL.canParse(value),
    "give a whole URL, such as http://127.0.0.1:8080/v1",
  ),
  z.refine(
    (value) => !URL.parse(value)?.password,
    "keep credentials out of the URL: put them in an environment variable",
  ),
);

/** A plain value, or a secret written `{ env = "NAME" }`. */
export const textOrSecret = z.union([z.string(), table({ env: envName })], {
  error: 'write a string, or a secret as { env = "NAME" }',
});

export const anyTable = z.record(z.string(), z.unknown());
export const capabilities = z.array(z.enum(CAPABILITIES));
