import { optionalEnv } from "../base/env.ts";

/** The variables that {@link machineName} reads, and then the file. */
export const MACHINE_VARIABLES: readonly string[] = ["CTX_MACHINE", "HOSTNAME", "COMPUTERNAME"];
export const HOSTNAME_FILE = "/etc/hostname";

/** What to call this machine. Asking the system would need one more of Deno's permissions. */
export function machineName(): string {
  let name = MACHINE_VARIABLES.map(optionalEnv).find(Boolean);
  try {
    name ??= Deno.readTextFileSync(HOSTNAME_FILE).trim();
  } catch {
    // Only Linux has it.
  }
  return name || `a machine of ${operatorName()}`;
}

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
