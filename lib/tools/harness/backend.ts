// Where the harness joins a run: its two tools, and the entries in an agent's prompt.
import { basename, dirname, join } from "node:path";
import { DEFAULT_MAX_BYTES, selectEntries } from "../../../hooks/inject-harness.mjs";
import { CtxError } from "../../base/errors.ts";
import { fingerprint } from "../../base/hash.ts";
import { isInside, realPathIfVisible } from "../../base/paths.ts";
import { redactDeep } from "../../base/secrets.ts";
import type { BoundTool } from "../implementation.ts";
import {
  harnessConfig,
  harnessFolders,
  type RefineArguments,
  type StateArguments,
} from "./spec.ts";
import type { Workspace } from "../../config/workspace.ts";
import { defaultLocalDir, STATE_FILE, UNDO_FOLDER } from "../../harness/config.ts";
import { type Edit, invalid } from "../../harness/edits.ts";
import { FileStore } from "../../harness/file_store.ts";
import { Harness } from "../../harness/harness.ts";
import { checkEdits, substanceOf } from "../../harness/refine.ts";
import {
  type EntryChange,
  type HarnessEntry,
  type HarnessScope,
  SCOPES,
} from "../../harness/types.ts";
import type { ModelSettings } from "../../models/model.ts";
import { type Backend, type BackendSite, Outdated } from "../backend.ts";
import { NOTE_BYTES, page } from "../output.ts";

/**
 * A cloned repository can put symlinks at the default local folder. Following one out would let
 * `workspace_write` change the global harness, so only the operator's variable may lead there.
 */
function checkLocalFolder(workspace: Workspace): void {
  const { localDir, globalDir } = harnessConfig(workspace);
  if (localDir !== defaultLocalDir(workspace.root)) return;
  const file = realPathIfVisible(join(localDir, STATE_FILE));
  const undo = join(dirname(file), UNDO_FOLDER);
  const isOwn = isInside(workspace.root, file) && basename(file) === STATE_FILE &&
    realPathIfVisible(undo) === undo &&
    (!globalDir || file !== realPathIfVisible(join(globalDir, STATE_FILE)));
  if (isOwn) return;
  throw new CtxError("path_refused", `a symlink at ${localDir} leads out of the local harness`, {
    hint: "remove it, or name the folder in CONTINUAL_HARNESS_DIR to use it all the same",
  });
}

function harnessFor(workspace: Workspace, scope: HarnessScope): Harness {
  if (scope === "local") checkLocalFolder(workspace);
  return new Harness(new FileStore(harnessFolders(workspace)));
}

/** The entries of the agent's scopes, as the hook would select them for `input`. */
export async function harnessPrompt(
  { workspace, redact }: BackendSite,
  { harnessScopes, model }: { harnessScopes: readonly HarnessScope[]; model: ModelSettings },
  input: string,
): Promise<string | undefined> {
  const scopes = SCOPES.filter((scope) => harnessScopes.includes(scope));
  const sources = await Promise.all(scopes.map(async (scope) => ({
    scope,
    // Secrets are hidden before entries are selected, since a selection could cut one in two.
    state: redactDeep(await harnessFor(workspace, scope).snapshot(scope), redact),
  })));
  // A token is about four bytes, so this fills at most a quarter of the model's window.
  const maxBytes = Math.min(DEFAULT_MAX_BYTES, model.context_tokens ?? Infinity);
  return redact(selectEntries(sources, input, maxBytes)).toWellFormed() || undefined;
}

function linesOf(entry: HarnessEntry | null): string[] {
  if (!entry) return [];
  const data = (["reference", "arguments", "metadata"] as const)
    .filter((key) => Object.keys(entry[key] ?? {}).length)
    .map((key) => `${key}: ${JSON.stringify(entry[key])}`);
  return [`title: ${entry.title}`, `path: ${entry.path}`, ...data, "", entry.content]
    .join("\n").split(/\r\n?|\n/);
}

/** A unified diff that replaces the whole entry: entries are short, and are approved as wholes. */
function diffOf(scope: HarnessScope, { kind, id, before, after }: EntryChange): string {
  const name = `${scope}/${kind}/${JSON.stringify(id).slice(1, -1)}`;
  const [old, fresh] = [linesOf(before), linesOf(after)];
  const range = ({ length }: string[]) => `${length ? 1 : 0},${length}`;
  return [
    `--- ${before ? name : "/dev/null"}`,
    `+++ ${after ? name : "/dev/null"}`,
    `@@ -${range(old)} +${range(fresh)} @@`,
    ...old.map((line) => `-${line}`),
    ...fresh.map((line) => `+${line}`),
  ].join("\n");
}

function basisOf(changes: readonly EntryChange[]): string {
  return fingerprint(changes.map(({ before }) => substanceOf(before)));
}

/** A call's authority came from `scope`, so no id's prefix may choose another. */
function checkWithin(scope: HarnessScope, edits: readonly Edit[]): void {
  const other = checkEdits(edits, scope).find((edit) => edit.scope !== scope)?.scope;
  if (!other) return;
  throw invalid(
    `an id starts with "${other}:", but this call's scope is ${scope}`,
    `set "scope" to "${other}", if this tool offers it. No edit was applied`,
  );
}

/** `harness.get_state`. The folders are fixed, so no argument of either tool is a path. */
export function getState(
  byDefault: HarnessScope,
  tool: BoundTool,
  { workspace, redact }: BackendSite,
): Backend<StateArguments> {
  return {
    async call({ scope = byDefault, offset = 0 }) {
      const state = await harnessFor(workspace, scope).snapshot(scope);
      return page(redact(JSON.stringify(state)), offset, tool.maxOutputBytes - NOTE_BYTES);
    },
  };
}

/** `harness.refine`. */
export function refine(
  byDefault: HarnessScope,
  { workspace, redact }: BackendSite,
): Backend<RefineArguments> {
  return {
    async propose({ scope = byDefault, edits, ...args }, { signal, runId }) {
      checkWithin(scope, edits);
      const harness = harnessFor(workspace, scope);
      const changes = await harness.preview(edits, scope);
      const shown = changes.filter(({ before, after }) => before || after);
      const basis = basisOf(changes);
      const apply = () =>
        harness.refine(args.summary, edits, {
          scope,
          evidence: args.evidence,
          expectedOutcome: args.expected_outcome,
          runId,
          signal,
          check(changes) {
            if (basisOf(changes) !== basis) throw new Outdated("an entry");
          },
        });
      return {
        basis,
        diff: () => shown.map((change) => diffOf(scope, redactDeep(change, redact))).join("\n"),
        carryOut: async () => JSON.stringify(await apply()),
      };
    },
  };
}
