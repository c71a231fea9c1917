// An agent can list all of an MCP server's tools as `mcp.SERVER.*`. Their names are known only once
// the server has started, so the plan holds that one entry and each call is traced back to it.

/** Whether an entry of an agent's tools stands for all that a server lists. */
export function isWildcard(entry: string): boolean {
  return entry.endsWith(".*");
}

/** The entry that gives an agent the tool `name`: its own, or else the longest wildcard that fits. */
export function listedAs(entries: readonly string[], name: string): string | undefined {
  if (entries.includes(name)) return name;
  return entries.filter((entry) => isWildcard(entry) && name.startsWith(entry.slice(0, -1)))
    .sort((a, b) => b.length - a.length)[0];
}

/** The snapshot of the binding that an agent's call of `tool` goes to, from a plan's identity. */
export function bindingIn<T>(
  { tools }: { tools: Readonly<Record<string, T>> },
  agent: string,
  tool: string,
): T | undefined {
  const key = `${agent}/${tool}`;
  const entry = Object.hasOwn(tools, key) ? key : listedAs(Object.keys(tools), key);
  return entry === undefined ? undefined : tools[entry];
}
