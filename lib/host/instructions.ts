import { CtxError } from "../base/errors.ts";
import type { AgentPlan } from "../resolve/plan.ts";
import type { Host } from "./host.ts";

/**
 * The files and skills that would join an agent's prompt now; undefined if it asks for none. It
 * gives none of their text, since a static command may not read the secrets to redact it with.
 */
export async function instructionsFor(
  { workspace }: Pick<Host, "workspace">,
  { promptSources }: AgentPlan,
) {
  if (!promptSources) return;
  const { readInstructions } = await import("../tools/prompt/instructions.ts");
  try {
    const { files, skills, warnings } = await readInstructions(workspace, promptSources, String);
    return { files, skills: skills.map(({ name, path }) => ({ name, path })), warnings };
  } catch (error) {
    if (!(error instanceof CtxError)) throw error;
    return { files: [], skills: [], warnings: [`a run cannot start: ${error.message}`] };
  }
}
