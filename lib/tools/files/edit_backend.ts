// The tools that change files: each turns its arguments into planned edits, and editor.ts does the rest.
import { CtxError } from "../../base/errors.ts";
import { lstatIfPresent } from "../../base/files.ts";
import { lineCount } from "../../base/line_range.ts";
import { isInside } from "../../base/paths.ts";
import { count, withLf } from "../../base/text.ts";
import type { Passage } from "../../core/events.ts";
import type { Backend, BackendSite } from "../backend.ts";
import type { BoundTool } from "../implementation.ts";
import { alphabetFor } from "./alphabet.ts";
import { editBudget, type PlannedEdit } from "./edit.ts";
import type { MoveArguments, PatchArguments } from "./edit_spec.ts";
import { editorOf } from "./editor.ts";
import { locate } from "./fence.ts";
import type { EditCall, FilePatch } from "./plan_edit.ts";

function outcomeOf({ edit: { path, before, after }, places = 1 }: PlannedEdit): string {
  if (before?.hash === after!.hash) return `${path} already has this text; its line ends stay`;
  const where = places > 1 ? ` in ${places} places` : "";
  return `${before ? "changed" : "created"} ${path}${where} (${after!.bytes.length} bytes)`;
}

const MAX_WRITTEN = 100;

/** The lines that the model wrote, and so may cite. A text that also stands elsewhere tells nothing. */
function written({ edit: { path }, shown, places = 1 }: PlannedEdit, texts: string[]): Passage[] {
  return texts.filter(Boolean).map(withLf).flatMap((text) => {
    const before = shown?.after.split(text, MAX_WRITTEN + 2).slice(0, -1) ?? [];
    if (before.length > Math.min(places, MAX_WRITTEN)) return [];
    let line = shown?.line ?? 1;
    return before.map((gap) => {
      const start_line = line + lineCount(`${gap}.`) - 1;
      line = start_line + lineCount(`${text}.`) - 1;
      return { path, start_line, end_line: start_line + lineCount(text) - 1 };
    });
  });
}

/** Some models fill in every argument, so an empty one counts as absent. */
function patchesOf({ edits = [], path, old_text, new_text, replace_all }: PatchArguments) {
  if (edits.length && !path && !old_text && !new_text) {
    return edits.map((edit): FilePatch => ({ replace_all, ...edit }));
  }
  if (!edits.length && path !== undefined && old_text && new_text !== undefined) {
    return [{ path, old_text, new_text, replace_all }];
  }
  throw new CtxError(
    "invalid_value",
    "invalid arguments: give either path, old_text and new_text, or edits",
  );
}

/** `workspace.patch` and `workspace.write`. */
export function textBackend(
  tool: BoundTool,
  site: BackendSite,
): Backend<PatchArguments | { path: string; content: string }> {
  const { reader, ignored, backend } = editorOf(tool, site);
  return backend(async (args, fence, signal) => {
    const change: EditCall["change"] = "content" in args ? args : patchesOf(args);
    const patches = Array.isArray(change) ? change : [];
    // A patch that fits or fails tells what the file holds. A whole new text does not.
    for (const path of new Set(patches.map(({ path }) => path))) ignored.refuse(path, "write");
    const added = "content" in args ? args.content : patches.map((it) => it.new_text).join("");
    const alphabet = await alphabetFor(added, fence.encoding);
    const { planned, misses } = await reader.call("planEdit", { fence, change, alphabet }, signal);
    if (misses.length) {
      throw (await import("./failed_match.ts")).failedMatch(misses, patches.length, site.redact);
    }
    const textsFor = ({ edit }: PlannedEdit) =>
      "content" in args ? [args.content] : patches
        .filter(({ path }) => planned.length === 1 || path === edit.path).map((it) => it.new_text);
    const outcome = () => ({
      content: planned.map(outcomeOf).join("\n"),
      shown: planned.flatMap((each) => written(each, textsFor(each))),
    });
    return { planned, outcome };
  });
}

/** `workspace.delete` and `workspace.move`, of a file or of a folder's files. */
export function removalBackend(
  tool: BoundTool,
  site: BackendSite,
): Backend<{ path: string } | MoveArguments> {
  const { reader, ignored, backend } = editorOf(tool, site);
  return backend(async (args, fence, signal) => {
    const [from, to] = "path" in args ? [args.path] : [args.from, args.to];
    const access = to === undefined ? "delete" : "move";
    const refuse = (why: string) =>
      new CtxError("edit_refused", `cannot ${access} ${from}: ${why}`);
    ignored.refuse(from, access);
    const real = locate(fence, from, access);
    const verb = to === undefined ? "deleted" : "moved";
    const said = `${verb} ${from}${to === undefined ? "" : ` to ${to}`}`;
    if (!lstatIfPresent(real)?.isDirectory) {
      const planned = await reader.call(
        "planRemoval",
        { fence, files: [{ path: from, to }] },
        signal,
      );
      return { planned, outcome: () => said };
    }

    if (real === fence.root) throw refuse("it is the whole workspace");
    const place = to && locate(fence, to, "write");
    const isTaken = to && lstatIfPresent(locate(fence, to, "move"));
    if (isTaken) throw refuse(`${to} exists; give the whole of a new path`);
    if (place && isInside(real, place)) throw refuse(`${to} lies inside it`);
    const spend = editBudget();
    const files = ignored.filesIn(real, refuse).map((name) => {
      spend(0);
      return { path: `${from}/${name}`, to: to && `${to}/${name}` };
    }).toArray();
    if (files.length === 0) throw refuse("it holds no file but what git ignores");
    const stays = () => lstatIfPresent(real) ? "; what git ignores stays in the folder" : "";
    return {
      planned: await reader.call("planRemoval", { fence, files }, signal),
      folder: from,
      outcome: () => `${said} (${count(files.length, "file")})${stays()}`,
    };
  });
}
