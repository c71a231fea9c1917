import { optionalEnv } from "../base/env.ts";

/** The variables that {@link operatorName} reads. */
export const OPERATOR_VARIABLES: readonly string[] = [
  "CTX_OPERATOR",
  "GITHUB_ACTOR",
  "USER",
  "USERNAME",
];

/** The variables of OpenTelemetry that the trace of every run goes by. */
export const TRACE_VARIABLES: readonly string[] = [
  ...["HEADERS", "TRACES_HEADERS", "PROTOCOL", "TRACES_PROTOCOL"]
    .map((name) => `OTEL_EXPORTER_OTLP_${name}`),
  "OTEL_RESOURCE_ATTRIBUTES",
  "OTEL_SERVICE_NAME",
];

/** Who is at the controls, for the record. It is what the environment says, not a proof. */
export function operatorName(): string {
  return OPERATOR_VARIABLES.map(optionalEnv).find(Boolean) ?? "operator";
}
