// A run's changes as one review, and the presses that apply or undo them.
import * as z from "zod/mini";
import { InputError } from "../../base/errors.ts";
import { fingerprint } from "../../base/hash.ts";
import type { Workspace } from "../../config/workspace.ts";
import { netChanges } from "../../core/changes.ts";
import type { Span } from "../../core/spans.ts";
import {
  type Applied,
  applyRun,
  ChangesRefused,
  diffRun,
  type Obstacle,
  RunRefused,
  undoRun,
} from "../../host/changes.ts";
import { diffOf } from "../../host/file_diffs.ts";
import type { Host } from "../../host/host.ts";
import { exitCodeOf, resultBlocks } from "./blocks.ts";
import { type ReadRun, stepId, stepOf } from "./run_view.ts";
import type { Move, Moves, Review } from "./shapes.ts";

/** ctx is not told which program is a test, so this goes by the tool's name and the command. */
const TEST = /(\b|_|py|vi|unit)tests?(\b|_)|\b(jest|mocha|rspec|tox|nox|ctest|phpunit|check)\b/i;
const VERBS = { apply: applyRun, undo: undoRun };

function pathsOf({ began, ended, child }: Span): string[] {
  const event = began.type === "files_changed" ? began : ended;
  return !child && event && "touched" in event && event.touched?.map(({ path }) => path) || [];
}

function checkOf(spans: readonly Span[], reviewed: ReadonlySet<string>): Review["check"] {
  const programs = spans.flatMap((span) => {
    const { ended, title, text } = span;
    if (ended?.type !== "tool_finished") return [];
    const isTest = TEST.test(`${title} ${text}`);
    // A test that timed out has no exit code, and an earlier pass must not stand in for it.
    const ran = exitCodeOf(ended) !== undefined || (isTest && ended.status === "unknown");
    return ran ? [{ span, ended, isTest }] : [];
  });
  const last = programs.findLast(({ isTest }) => isTest) ?? programs.at(-1);
  if (!last) return null;
  const later = new Set(spans.slice(spans.indexOf(last.span) + 1).flatMap(pathsOf));
  return {
    step: stepOf(last.span),
    isTest: last.isTest,
    blocks: resultBlocks(last.ended).filter((block) => !("folded" in block)),
    changedSince: [...later.intersection(reviewed)],
  };
}

export async function reviewOf(workspace: Workspace, run: ReadRun): Promise<Review> {
  const diff = await diffRun(workspace, run.state.id);
  const spans = [...run.spans.values()];
  const makers = Map.groupBy(
    spans.flatMap((span) => pathsOf(span).map((path) => ({ path, span }))),
    ({ path }) => path,
  );
  const changes = Map.groupBy(netChanges(run.state), ({ path }) => path);
  const files: Review["files"] = [];
  for (const file of diff.files) {
    const steps = (makers.get(file.path) ?? [])
      .map(({ span }) => ({ id: stepId(span), title: span.title }));
    let { patch } = file;
    if (file.added === null) {
      // To git, text that is not UTF-8 is binary. A person can still read it.
      const own = changes.get(file.path) ?? [];
      const texts = await Promise.all(own.map((change) => diffOf(workspace, change)));
      patch = patch.replace(/^GIT binary patch\n[^]*/m, "") + texts.join("");
    }
    files.push({ ...file, patch, steps });
  }
  return { ...diff, files, check: checkOf(spans, new Set(changes.keys())) };
}

/**
 * Finds all that stands in the way, and what would be done without it. It changes nothing, and gives
 * nothing while the run is live or its changes are not the expected ones.
 */
async function moveOf(
  host: Host,
  id: string,
  verb: keyof typeof VERBS,
  expect: string,
): Promise<Move | undefined> {
  for (let obstacles: Obstacle[] = [];;) {
    try {
      const skip = obstacles.map(({ path }) => path);
      const would = await VERBS[verb](host, id, { expect, skip, dryRun: true });
      const files = would.files.map(({ path, merged }) => ({ path, merged }));
      return { files, obstacles, seen: fingerprint([verb, expect, files, obstacles]) };
    } catch (error) {
      if (error instanceof RunRefused) return;
      if (!(error instanceof ChangesRefused)) throw error;
      if (error.paths.length === 0) return;
      obstacles = [...obstacles, ...error.paths];
    }
  }
}

export async function movesOf(host: Host, id: string, expect: string): Promise<Moves | null> {
  const apply = await moveOf(host, id, "apply", expect);
  const undo = apply && await moveOf(host, id, "undo", expect);
  return undo ? { apply, undo } : null;
}

const PRESS = z.strictObject({
  verb: z.enum(["apply", "undo"]),
  fingerprint: z.string(),
  seen: z.string(),
  skip: z.array(z.string()),
});

/** Applies or undoes the run `id`, if its changes and what they would do are still as shown. */
export async function moveShown(host: Host, id: string, body: unknown): Promise<Applied> {
  const { data } = z.safeParse(PRESS, body);
  if (!data) {
    throw new InputError("bad_request", "that is neither an apply nor an undo", {
      hint: "send verb, fingerprint, seen and skip",
    });
  }
  const { verb, fingerprint: expect, seen, skip } = data;
  if ((await moveOf(host, id, verb, expect))?.seen !== seen) {
    throw new InputError("not_as_shown", "the run or the workspace changed since this was shown", {
      hint: "nothing was done; look at it again",
    });
  }
  return await VERBS[verb](host, id, { expect, skip });
}
