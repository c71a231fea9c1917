import { CtxError } from "./errors.ts";

/** Names a shared journal. Whoever has its value can approve any call, so it is passed to nobody. */
export const JOURNAL_VARIABLE = "CTX_JOURNAL_URL";

/** Whether only ctx itself may read a variable. Windows ignores the case of its name. */
export function isWithheld(name: string): boolean {
  return name.toUpperCase() === JOURNAL_VARIABLE;
}

/** Every variable, for a program that is allowed them all. */
export function wholeEnv(): Record<string, string> {
  return Object.fromEntries(
    Object.entries(Deno.env.toObject()).filter(([name]) => !isWithheld(name)),
  );
}

/** Whether Deno lets this process see a variable. Under `--ignore-env` a hidden one seems unset. */
export function mayRead(variable: string): boolean {
  return Deno.permissions.querySync({ name: "env", variable }).state === "granted";
}

/** An environment variable, or undefined when it is unset, empty or not granted to this process. */
export function optionalEnv(name: string): string | undefined {
  return mayRead(name) ? Deno.env.get(name) || undefined : undefined;
}

/** Like {@link optionalEnv}, but a variable that Deno withholds is an error naming the flag. */
export function grantedEnv(name: string): string | undefined {
  if (isWithheld(name)) {
    throw new CtxError("not_permitted", `${name} is for ctx alone, and no file may name it`, {
      hint: "give the tool a database user of its own, in another variable",
    });
  }
  requireEnv([name]);
  return optionalEnv(name);
}

/** Throws, naming the flag to add, unless this process may see every one of these variables. */
export function requireEnv(names: readonly string[]): void {
  const hidden = names.filter((name) => !mayRead(name));
  if (hidden.length === 0) return;
  throw new CtxError(
    "not_permitted",
    `Deno was not given env access to ${hidden.join(", ")}: add --allow-env=${hidden.join(",")}`,
    { hint: "`ctx agent permissions NAME --flags` prints every flag that an agent needs" },
  );
}
