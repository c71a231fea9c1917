// What staging means for each kind of tool.
import type { ToolPlan } from "../resolve/plan.ts";

/** Whether it is one of ctx's own tools that change the workspace's files. */
export function isFileEdit({ implementation: { id } }: ToolPlan): boolean {
  return /^builtin\.workspace\.(patch|write|delete|move)$/.test(id);
}

/** Whether it is one of ctx's own tools that take a path and read what is there. */
export function isFileRead(
  { implementation: { id, trust }, repeatable, sources }: ToolPlan,
): boolean {
  return trust === "builtin" && repeatable && !sources && !isApart({ implementation: { id } }) &&
    !id.startsWith("builtin.git.");
}

/** Whether it has nothing to do with the workspace's files, so that staging leaves it as it is. */
export function isApart({ implementation: { id } }: { implementation: { id: string } }): boolean {
  return /^builtin\.(harness|runtime|agent|web_fetch)\b/.test(id);
}

/** Whether it runs code that is told where the copy is, but that nothing keeps there. */
export function isUnfenced(tool: ToolPlan): boolean {
  const capabilities = [...tool.capabilities, ...tool.preparation?.capabilities ?? []];
  return !tool.sandbox &&
    (tool.implementation.trust === "compiled" || capabilities.includes("process_execute"));
}

/** What an approval of the tool says in a staged run. */
export function stagedWarning(tool: ToolPlan, warning: string | undefined): string | undefined {
  if (isFileEdit(tool) || tool.contained || tool.repeatable && !tool.preparation) return warning;
  const limit = isUnfenced(tool)
    ? "Staging cannot hold this: it starts in the private copy, but can change anything outside it."
    : "Staging cannot hold this: what it does outside the private copy takes effect at once.";
  return warning ? `${warning.replace(/\.?$/, ".")} ${limit}` : limit;
}
