// A run that acts changes what it reads, and a replay repeats none of that. So the workspace can
// agree with one moment of the record at most: before the run, or after it.
import { resolve } from "node:path";
import { readBytes } from "../../base/files.ts";
import { canonicalJson } from "../../base/json.ts";
import { isInside, portablePath, realPathIfVisible } from "../../base/paths.ts";
import { decodeText, withLf } from "../../base/text.ts";
import type { FileScope } from "../../catalog/file_scope.ts";
import { REOPEN } from "../../catalog/run_tools.ts";
import { dataPath, type Workspace } from "../../config/workspace.ts";
import type { Plan, ToolPlan } from "../../resolve/plan.ts";
import { MAX_FILE_BYTES } from "../../tools/backends/builtin/read_file.ts";
import type { CallState, RunState } from "../state.ts";
import { PER_CHECKOUT } from "./differences.ts";

const EDITS = ["builtin.workspace.patch", "builtin.workspace.write"];
const RETRIEVAL = "builtin.retrieval.";
const FILE_READS = ["builtin.workspace.read", "builtin.scoped_file_read"];

/** What an edit reports. The path is where it landed, after links. */
const EDITED = /^(?:created|changed) (.+) \((\d+) bytes\)$/s;

interface Edit {
  call: CallState;
  /** Absolute. */
  path: string;
  /** Unknown when the result was cut short. */
  bytes?: number;
}

function unscored(output: string): string {
  return output.replace(
    new RegExp(`"(score|${PER_CHECKOUT.join("|")})":("[^"]*"|[^,}]*)`, "g"),
    "",
  );
}

/** Whether the file at `path` has a part in what a read by `id`, which names files from `roots`, gives. */
function dependsOn(
  path: string,
  id: string,
  roots: readonly string[],
  { started, result }: CallState,
  today: string,
): boolean {
  if (!started || !id.startsWith("builtin.") || id === "builtin.agent.invoke") return false;
  const isNamed = (name: unknown) =>
    roots.some((root) => realPathIfVisible(resolve(root, `${name}`)) === path);
  if (FILE_READS.includes(id)) return isNamed(started.arguments.path);
  const both = `${result!.output}\n${today}`;
  if (id.startsWith(RETRIEVAL)) {
    // One document's words move the scores of all.
    return both.matchAll(/"source_id":"([^"]*)"/g).some(([, name]) => isNamed(name)) ||
      unscored(result!.output) === unscored(today);
  }
  // Git names a new folder rather than its files.
  if (id === "builtin.git.status") return true;
  const name = RegExp.escape(portablePath(roots[0]!, path));
  return new RegExp(`(?<![\\w./-])(?:[ab]/)?${name}(?![\\w./])`).test(both);
}

/** Tells the differences that a recorded tree's own side effects explain from all others. */
export class OwnChanges {
  readonly #root: string;
  readonly #sourceRoots: string[];
  readonly #tools = new Map<CallState, ToolPlan | undefined>();
  readonly #edits: Edit[] = [];
  readonly #skipped = new Set<CallState>();
  #explainedAny = false;

  constructor(runs: readonly RunState[], plan: Plan, workspace: Workspace) {
    this.#root = workspace.root;
    this.#sourceRoots = Object.values(workspace.config.connectors.filesystem).map(({ root }) =>
      dataPath(workspace, root)
    );
    for (const { start, calls } of runs) {
      const tools = plan.agents.get(start.agent)?.tools ?? [];
      for (const call of calls.values()) {
        const tool = tools.find(({ name }) => name === call.name);
        this.#tools.set(call, tool);
        if (!EDITS.includes(tool?.implementation.id ?? "") || call.result?.status !== "ok") {
          continue;
        }
        const [, reported, bytes] = EDITED.exec(call.result.output) ?? [];
        const name = reported ?? (call.result.truncated && call.started?.arguments.path);
        if (!name) continue;
        const path = realPathIfVisible(resolve(this.#rootOf(tool), `${name}`));
        this.#edits.push({ call, path, bytes: bytes ? Number(bytes) : undefined });
      }
    }
    this.#edits.sort((a, b) => a.call.result!.at.localeCompare(b.call.result!.at));
  }

  /** Notes a side effect that the replay has passed without repeating it. */
  skip(call: CallState): void {
    this.#skipped.add(call);
  }

  /** Whether the tree's own changes are why a read gives `today` rather than its recorded result. */
  explain(read: CallState, today: string): boolean {
    // A reopened result is a page of one that was compared when it was made.
    const explained = read.name === REOPEN
      ? this.#explainedAny
      : this.#gaveAtAnotherTime(read, today) || this.#showsEditedFile(read, today);
    this.#explainedAny ||= explained;
    return explained;
  }

  #rootOf(tool: ToolPlan | undefined): string {
    return (tool?.settings as Partial<FileScope> | undefined)?.root ?? this.#root;
  }

  #gaveAtAnotherTime(read: CallState, today: string): boolean {
    const asked = ({ name, started }: CallState) => canonicalJson([name, started?.arguments ?? 0]);
    const acted = this.#tools.keys().some(({ started }) => started?.repeatable === false);
    return acted &&
      this.#tools.keys().some((other) =>
        other.result?.output === today && asked(other) === asked(read)
      );
  }

  #showsEditedFile(read: CallState, today: string): boolean {
    const tool = this.#tools.get(read);
    const id = tool?.implementation.id ?? "";
    const roots = id.startsWith(RETRIEVAL) ? this.#sourceRoots : [this.#rootOf(tool)];
    return Map.groupBy(this.#edits, ({ path }) => path).entries().some(([path, edits]) => {
      if (!dependsOn(path, id, roots, read, today)) return false;
      // With the last edit in place the reads before it are off; without it, those after an edit.
      // The index is refreshed only when a run starts or resumes, so it may lag behind any edit.
      const last = edits.at(-1)!;
      return this.#isInPlace(last)
        ? !this.#skipped.has(last.call) || id.startsWith(RETRIEVAL)
        : edits.some(({ call }) => this.#skipped.has(call));
    });
  }

  /** Whether the file is as this edit left it, going by its size and the edit's text. */
  #isInPlace({ call, path, bytes }: Edit): boolean {
    const file = resolve(this.#root, path);
    if (!isInside(this.#root, file)) return false;
    try {
      const saved = readBytes(file, MAX_FILE_BYTES);
      if (saved.length !== (bytes ?? saved.length)) return false;
      const text = withLf(decodeText(saved).text);
      const { content, old_text, new_text } = call.started!.arguments as Record<string, string>;
      if (content !== undefined) return text === withLf(content);
      const [removed, added] = [withLf(old_text!), withLf(new_text!)];
      return text.includes(added) && (added.includes(removed) || !text.includes(removed));
    } catch {
      // It is missing or cannot be read.
      return false;
    }
  }
}
