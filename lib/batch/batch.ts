// One agent over many cases. Each is an ordinary run; those on one model share a session.
import { workspaceRedactor } from "../config/configured_secrets.ts";
import { openJournal } from "../journal/open.ts";
import type { Runtime } from "../runtime/options.ts";
import { checkApproveNames, openSession, type Session } from "../runtime/session.ts";
import type { Case } from "./cases.ts";
import { gated } from "./gate.ts";
import { findEarlier, jobsOf, type Variant } from "./jobs.ts";
import { type Judge, judged } from "./judge.ts";
import { type BatchOptions, DEFAULT_CONCURRENCY, shardTest } from "./options.ts";
import { Purse } from "./purse.ts";
import { type BatchReport, comparison } from "./report.ts";
import { requirePrices } from "./rules.ts";
import { runJob } from "./run_job.ts";
import { schedule } from "./schedule.ts";
import { Throttle } from "./throttle.ts";

/** All that can be refused is refused before the first case starts. */
export async function runCases(
  runtime: Runtime,
  variants: readonly Variant[],
  allCases: readonly Case[],
  given: BatchOptions,
): Promise<BatchReport> {
  const { maxCostUsd, concurrency = DEFAULT_CONCURRENCY } = given;
  for (const { plan } of variants) {
    checkApproveNames(plan, given.approve);
    if (maxCostUsd !== undefined) requirePrices(plan);
  }
  const redact = workspaceRedactor(runtime.workspace);
  const agent = variants[0]!.plan.root.name;
  const key = given.key === undefined ? crypto.randomUUID().slice(0, 8) : redact(given.key);
  const batch = `${agent}/${key}`;
  const isMine = shardTest(given.shard);
  const cases = allCases.filter(({ position }) => isMine(position)).map((each) => {
    const [id, input] = [redact(each.id), redact(each.input)];
    if (input !== each.input) {
      const message = `the case "${id}" holds a secret; the model reads [redacted:…] there`;
      given.onProgress?.({ type: "warning", message });
    }
    return { ...each, id, input: input.toWellFormed() };
  });
  const jobs = jobsOf(cases, variants, given.repeat ?? 1);

  const hasChecks = allCases.some(({ expect }) => expect.check);
  const staged = hasChecks || (given.staged ?? false);
  if (hasChecks && !given.staged) {
    const message = 'a "check" needs a private copy, so every case is staged';
    given.onProgress?.({ type: "warning", message });
  }

  await using held = new AsyncDisposableStack();
  const journal = held.use(openJournal(runtime.workspace));
  const spent = await findEarlier(journal, batch, jobs, { staged, isMine });
  const sessions = new Map<Variant, Session>();
  for (const { variant, earlier } of jobs) {
    if ((earlier?.completed && !hasChecks) || sessions.has(variant)) continue;
    const sync = sessions.size === 0 && given.sync;
    sessions.set(
      variant,
      held.use(await openSession(runtime, variant.plan, { ...given, sync, staged })),
    );
  }
  const copies = staged
    ? new (await import("./copies.ts")).Copies(runtime.workspace, journal, jobs)
    : undefined;
  const checks = hasChecks && jobs.length ? await import("./check.ts") : undefined;
  await checks?.requireChecks(sessions.get(jobs[0]!.variant)!);

  const fault = new AbortController();
  const signal = AbortSignal.any([fault.signal, ...given.signal ? [given.signal] : []]);
  // Shards may share no journal, so each keeps to its cases' part of the cap.
  const part = cases.length / allCases.length;
  const purse = maxCostUsd === undefined
    ? undefined
    : new Purse({ total: maxCostUsd, part }, spent, concurrency);
  const options = { ...given, signal, staged };
  const workshop = { batch, journal, options, ask: gated(new Throttle(), purse) };
  const judge: Judge = {
    journal,
    redact,
    verdicts: await journal.verdicts(batch),
    check: ({ variant }, id, argv) =>
      checks!.runCheck(copies!, sessions.get(variant)!, id, argv, signal),
  };

  given.onStart?.({ key, total: jobs.length });
  const stop = { signal, abort: () => fault.abort() };
  const { results, stopped } = await schedule(jobs, options, stop, async (job, place, mayDrive) => {
    const { earlier, variant } = job;
    const run = earlier && (earlier.completed || !mayDrive)
      ? { id: earlier.id }
      : await runJob(workshop, sessions.get(variant)!, job, place);
    const result = await judged(judge, job, run);
    await copies?.drop(run.id);
    return result;
  });
  const evaluated = cases.some(({ expect }) => Object.keys(expect).length > 0);
  return {
    results,
    summary: { batch, agent, key, evaluated, stopped, ...comparison(results) },
  };
}
