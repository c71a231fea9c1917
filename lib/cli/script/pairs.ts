import { InputError } from "../../base/errors.ts";
import type { Invocation } from "../invocation.ts";

/** The values of a repeatable `--flag key=value`. */
export function pairsOf(call: Invocation, flag: string): [key: string, value: string][] {
  return call.list(flag).map((pair) => {
    const at = pair.indexOf("=");
    if (at > 0) return [pair.slice(0, at), pair.slice(at + 1)];
    throw new InputError("usage", `--${flag} ${JSON.stringify(pair)} is not key=value`, {
      hint: `write it like --${flag} name=value`,
    });
  });
}
