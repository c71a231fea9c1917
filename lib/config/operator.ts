import { optionalEnv } from "../base/env.ts";

/** The variables that {@link operatorName} reads. */
export const OPERATOR_VARIABLES: readonly string[] = [
  "CTX_OPERATOR",
  "GITHUB_ACTOR",
  "USER",
  "USERNAME",
];

/** Who is at the controls, for the record. It is what the environment says, not a proof. */
export function operatorName(): string {
  return OPERATOR_VARIABLES.map(optionalEnv).find(Boolean) ?? "operator";
}
