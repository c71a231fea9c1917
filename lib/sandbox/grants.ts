import { explain } from "../base/explain.ts";

/** One Deno permission, and the reason for it. */
export interface Grant {
  kind: "read" | "write" | "net" | "env" | "run";
  /** A real path, a host, a variable or a program; {@link ANY} for all of them. */
  target: string;
  why: string;
}

/** The target of a grant that is not scoped. */
export const ANY = "*";

function targets(grants: readonly Grant[], kind: Grant["kind"]): string[] | boolean {
  const all = [
    ...new Set(grants.filter((grant) => grant.kind === kind).map(({ target }) => target)),
  ];
  return all.includes(ANY) || (all.length > 0 && all.sort());
}

/** A Worker's `deno.permissions`: these grants and nothing else. No Worker may ever spawn. */
export function workerPermissions(grants: readonly Grant[]): Deno.PermissionOptionsObject {
  return {
    read: targets(grants, "read"),
    write: targets(grants, "write"),
    net: targets(grants, "net"),
    env: targets(grants, "env"),
    run: false,
    ffi: false,
    sys: false,
    import: false,
  };
}

/** `host:port` of a URL, as `--allow-net` takes it. */
export function netTarget(url: string): string {
  const { hostname, port, protocol } = new URL(url);
  return `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`;
}

const FIELDS = { read: "path", write: "path", net: "host", env: "variable", run: "command" };

/** Throws, naming the flag to add, unless this process holds every one of `grants`. */
export function requireGrants(grants: readonly Grant[]): void {
  for (const { kind, target } of grants) {
    // Deno grants `*.example.com`, but can be asked only about one host.
    const asked = kind === "net" ? target.replace(/^\*\./, "any.") : target;
    const scope = target === ANY ? {} : { [FIELDS[kind]]: asked };
    const query = { name: kind, ...scope } as Deno.PermissionDescriptor;
    if (Deno.permissions.querySync(query).state === "granted") continue;
    throw explain(new Error(`Requires ${kind} access${target === ANY ? "" : ` to "${target}"`}`));
  }
}
