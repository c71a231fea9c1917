// The slash commands that an editor offers. Each answers in Markdown, and asks no model.
import type { ContentBlock } from "@agentclientprotocol/sdk";
import { InputError } from "../../base/errors.ts";
import { count } from "../../base/text.ts";
import type { Applied, RunDiff } from "../../host/changes.ts";
import type { Conversation } from "../../host/conversation.ts";
import type { Host } from "../../host/host.ts";
import { fenced, inline } from "./content.ts";

type Verb = "diff" | "apply" | "undo";

export const COMMANDS: { name: Verb; description: string }[] = [
  { name: "diff", description: "Show the latest turn's changes; when staged, all of them" },
  { name: "apply", description: "Carry staged or undone changes into the workspace" },
  { name: "undo", description: "Take the latest changes out of the workspace" },
];

/** The command that a prompt is. An editor may send the open file along with it. */
export function commandIn(blocks: readonly ContentBlock[]): Verb | undefined {
  const said = blocks.flatMap((block) => block.type === "text" ? block.text : []).join("").trim();
  return COMMANDS.find(({ name }) => said === `/${name}`)?.name;
}

function cautions({ files, cannot_undo }: RunDiff | Applied): string[] {
  return [
    ...files.flatMap(({ path, runs_later }) =>
      runs_later ? `Runs later: ${inline(path)} (${runs_later})` : []
    ),
    ...cannot_undo.map(({ tool, why }) => `Not covered: a call of ${inline(tool)} (${why})`),
  ];
}

export async function runCommand(
  verb: Verb,
  host: Host,
  conversation: Conversation,
  signal: AbortSignal,
): Promise<string> {
  const { applyRun, ChangesRefused, diffRun, undoRun } = await import("../../host/changes.ts");
  try {
    const turn = await conversation.turnFor(verb);
    if (verb === "diff") {
      const diff = await diffRun(host.workspace, turn.id);
      const patch = diff.files.map(({ patch }) => patch).join("");
      return [patch ? fenced(patch, "diff") : "No changes.", ...cautions(diff)].join("\n\n");
    }
    const done = await (verb === "apply" ? applyRun : undoRun)(host, turn.id, { signal });
    conversation.carried(verb, turn);
    if (done.files.length === 0) return `Nothing to ${verb}.`;
    const files = done.files.map(({ path, change }) => `- ${change} ${inline(path)}`).join("\n");
    const did = verb === "apply" ? "Applied" : "Undid";
    return [`${did} changes to ${count(done.files.length, "file")}:`, files, ...cautions(done)]
      .join("\n\n");
  } catch (error) {
    if (!(error instanceof InputError || error instanceof ChangesRefused)) throw error;
    return fenced([error.message, error.hint].filter(Boolean).join("\n"));
  }
}
