import { grantedEnv, optionalEnv } from "./env.ts";
import { CtxError } from "./errors.ts";
import { isObject, type Json } from "./json.ts";

/** How a secret is written, shown and stored: by the name of its variable. */
export type SecretRef = { env: string };

/** Whether `value` is exactly `{ env = "NAME" }`. */
export function isSecretRef(value: unknown): value is SecretRef {
  return isObject(value) && typeof value.env === "string" && Object.keys(value).length === 1;
}

/** The variables that `value` refers to, at any depth below it. */
export function secretNames(value: unknown): string[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.values(value).flatMap((item) => isSecretRef(item) ? [item.env] : secretNames(item));
}

/** The value of a secret. Call it only at the moment of use. */
export function readSecret({ env }: SecretRef): string {
  const value = grantedEnv(env);
  if (value !== undefined) return value;
  throw new CtxError("missing_secret", `the environment variable ${env} is not set`, {
    hint: `export ${env} and try again`,
  });
}

function mapValues<T>(value: T, change: (item: Json) => Json): T {
  if (Array.isArray(value)) return value.map(change) as T;
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, change(item)])) as T;
}

/** `value` with each reference below it replaced by what `read` gives. Never pass a model's data. */
export function revealSecrets<T>(value: T, read: (ref: SecretRef) => string = readSecret): T {
  return mapValues(value, (item) => isSecretRef(item) ? read(item) : revealSecrets(item, read));
}

/** Replaces the values of configured secrets in a text. */
export type Redact = (text: string) => string;

/** Shorter values, such as the dummy keys of local servers, would match ordinary words. */
const MIN_SECRET_LENGTH = 8;
const MIN_LINE_LENGTH = 20;

/** One way in which a text can hold the value of the variable `name`. */
export interface SecretForm {
  name: string;
  text: string;
}

/** The current values of the variables `names`, as they are and as JSON or a URL spells them. */
export function secretForms(names: Iterable<string>): SecretForm[] {
  return [...names].flatMap((name) => {
    const value = optionalEnv(name)?.trim() ?? "";
    if (value.length < MIN_SECRET_LENGTH) return [];
    // A diff or a search puts its own marks between the lines of a key.
    const lines = value.split("\n").map((line) => line.trim())
      .filter((line) => line.length >= MIN_LINE_LENGTH);
    // Stored blobs name a form by its place, so a new one goes last.
    const texts = [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value), ...lines];
    return [...new Set(texts)].map((text) => ({ name, text }));
  });
}

const heldSecrets = new Map<string, string>();

/** Has every redactor hide a value, also those made before: a login's token changes during a run. */
export function holdLoginSecret(value: string, label = "login"): void {
  if (value.length < MIN_SECRET_LENGTH) return;
  heldSecrets.set(value, label).set(encodeURIComponent(value), label);
}

/** Hides every form of the variables `names`, and the tokens of logins. */
export function redactor(names: Iterable<string>): Redact {
  const longestFirst = secretForms(names).sort((a, b) => b.text.length - a.text.length);
  return (whole) => {
    for (const [secret, label] of heldSecrets) {
      whole = whole.replaceAll(secret, `[redacted:${label}]`);
    }
    return longestFirst.reduce(
      (rest, { name, text }) => rest.replaceAll(text, `[redacted:${name}]`),
      whole,
    );
  };
}

/** `value` with `redact` applied to every string in it. */
export function redactDeep<T>(value: T, redact: Redact): T {
  if (typeof value === "string") return redact(value) as T;
  return mapValues(value, (item) => redactDeep(item, redact));
}

/** Redacts a text that may be JSON, where escapes could spell a secret. Without one it is unchanged. */
export function redactJson(text: string, redact: Redact): string {
  const plain = text.replace(
    /\\(?:u[0-9a-fA-F]{4}(?:\\u[dD][c-fC-F][0-9a-fA-F]{2})?|[\\/])/g,
    (escape) => JSON.stringify(JSON.parse(`"${escape}"`)).slice(1, -1),
  );
  const hidden = redact(plain);
  return hidden === plain ? redact(text) : hidden;
}

/** The variables whose marks stand in a redacted text. */
export function markedNames(text: string): string[] {
  return [...new Set(text.matchAll(/\[redacted:(\w+)\]/g).map(([, name]) => name!))];
}

/** Whether `redact` puts the mark of the variable `name` in the place of its value. */
export function hides(redact: Redact, name: string): boolean {
  return markedNames(redact(optionalEnv(name) ?? "")).includes(name);
}

/**
 * Redacts text that arrives in pieces. A secret can straddle two of them, so the unfinished word at
 * the end is held back until more follows, or until `flush`.
 */
export function redactStream(redact: Redact, emit: (text: string) => void) {
  let held = "";
  const release = (upTo: number) => {
    if (upTo > 0) emit(redact(held.slice(0, upTo)));
    held = held.slice(upTo);
  };
  return {
    write(piece: string): void {
      let end = piece.length;
      while (end > 0 && /[!-~]/.test(piece[end - 1]!)) end--;
      held += piece;
      if (end > 0) release(held.length - piece.length + end);
    },
    flush: (): void => release(held.length),
  };
}
