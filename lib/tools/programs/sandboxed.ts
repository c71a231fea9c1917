// What being in the OS sandbox makes of a tool's definition.
import { realPathIfVisible } from "../../base/paths.ts";
import { secretNames } from "../../base/secrets.ts";
import type { Capability } from "../../config/capabilities.ts";
import { pathReach, type Place, type Reach } from "../../config/reach.ts";
import { readPaths, type SandboxFields, sandboxFields } from "../../config/sandbox_fields.ts";
import type { Workspace } from "../../config/workspace.ts";
import { ANY, type Grant } from "../../sandbox/grants.ts";
import { DEFAULT_LIMITS, type SandboxPolicy } from "../../sandbox/os/policy.ts";
import { programGrants } from "../../sandbox/process.ts";
import type { Binding } from "../implementation.ts";

/** A binding's part of a sandbox's policy. */
export interface SandboxSettings extends Pick<SandboxPolicy, "read" | "hosts" | "limits"> {
  /** `read` as the binding has it, with no path of this machine. */
  readAsWritten: readonly string[];
}

/** The parts of a `Definition` that the sandbox decides. */
export interface SandboxedParts {
  sandbox: SandboxSettings;
  capabilities: Capability[];
  contained: boolean;
  supervisorGrants: Grant[];
  reach: Reach[];
  warning: string | undefined;
}

/** The sandbox's keys that `fields` sets. */
export function sandboxKeysIn(fields: SandboxFields): string[] {
  return Object.keys(sandboxFields).filter((key) => Reflect.get(fields, key) !== undefined);
}

export function sandboxGrants(root: string, hosts: readonly string[]): Grant[] {
  const proxy: Grant[] = [
    { kind: "net", target: ANY, why: "the sandbox's proxy, which keeps to the tool's hosts" },
  ];
  const isMac = Deno.build.os === "darwin";
  const temporary: Grant[] = ["/tmp", ...isMac ? ["/private/tmp"] : []]
    .map((target) => ({ kind: "write", target, why: "the sandbox's temporary files" }));
  return [
    ...programGrants(ANY, "starts the sandbox"),
    ...["JAVA_HOME", "RUSTUP_HOME"]
      .map((target): Grant => ({ kind: "env", target, why: "finds the toolchains" })),
    { kind: "read", target: ANY, why: "finds the toolchains, and what to hide" },
    { kind: "write", target: root, why: "removes guarded files that a program made" },
    ...hosts.length ? proxy : [],
    ...hosts.length || isMac ? temporary : [],
  ];
}

export function sandboxSettings(workspace: Workspace, fields: SandboxFields): SandboxSettings {
  return {
    read: readPaths(workspace, fields),
    readAsWritten: fields.read ?? [],
    hosts: fields.hosts ?? [],
    limits: { ...DEFAULT_LIMITS, ...fields.limits },
  };
}

/** `readPlace` is where a binding has its `read` key. */
export function sandboxed(
  binding: Binding,
  fields: SandboxFields & { env?: object },
  readPlace?: Place,
): SandboxedParts {
  const { workspace } = binding;
  const sandbox = sandboxSettings(workspace, fields);
  const { read, hosts } = sandbox;
  // An operator who forbids programs means all of them. Needing what is denied denies the tool.
  const isForbidden = binding.policy.deny.includes("process_execute");
  const secrets = secretNames(fields.env ?? {});
  const ways = [
    ...hosts.length ? [`can reach ${hosts.join(", ")}`] : [],
    ...secrets.length ? [`is given your ${secrets.join(", ")}`] : [],
  ];
  return {
    sandbox,
    capabilities: [
      "workspace_write",
      ...hosts.length ? ["network" as const] : [],
      ...isForbidden ? ["process_execute" as const] : [],
    ],
    contained: hosts.length === 0,
    supervisorGrants: sandboxGrants(realPathIfVisible(workspace.root), hosts),
    reach: readPlace ? read.flatMap((path) => pathReach(readPlace, workspace.root, path)) : [],
    warning: ways.length ? `The program is sandboxed, but ${ways.join(", and ")}.` : undefined,
  };
}
