import { CtxError, InputError } from "../base/errors.ts";
import { applyEdit } from "./apply.ts";
import {
  checkEdit,
  checkText,
  type Edit,
  type EntryFields,
  invalid,
  scopeOr,
  splitId,
} from "./edits.ts";
import { overviewOf } from "./overview.ts";
import { applyEdits, applyUndo, checkEdits, describeChange, recorded } from "./refine.ts";
import {
  type Clock,
  type EntryChange,
  type HarnessEntry,
  type HarnessKind,
  type HarnessScope,
  type HarnessState,
  type HarnessStore,
  type Refinement,
  SCOPES,
  systemClock,
} from "./types.ts";

/** What every change takes. */
export interface WriteOptions {
  /** `local` unless given. An id that starts with `local:` or `global:` overrides it. */
  scope?: HarnessScope;
  /** Ends the wait for other writers. */
  signal?: AbortSignal;
}

/** The optional parts of a new entry. */
export interface CreateOptions extends Omit<EntryFields, "title" | "content">, WriteOptions {
  /** The title's slug unless given. */
  id?: string;
}

/** The optional parts of a refinement. */
export interface RefineOptions extends WriteOptions {
  /** What was observed that calls for it. */
  evidence?: string;
  /** What should go better because of it. */
  expectedOutcome?: string;
  /** The run that it comes from. */
  runId?: string;
  /** Sees the changes while other writers are kept out. If it throws, nothing is written. */
  check?(changes: readonly EntryChange[]): void;
}

function newRefinementId(): string {
  return `refine_${crypto.randomUUID().slice(-12)}`;
}

/** What agents have learned. A change is durable once its promise resolves. */
export class Harness {
  readonly #store: HarnessStore;
  readonly #clock: Clock;

  constructor(store: HarnessStore, clock: Clock = systemClock) {
    this.#store = store;
    this.#clock = clock;
  }

  /** Adds a fact or a preference. */
  createMemory(title: string, content: string, options?: CreateOptions): Promise<HarnessEntry> {
    return this.create("memory", title, content, options);
  }

  /** Adds a standing note, which is injected ahead of every other kind. */
  createPrompt(title: string, content: string, options?: CreateOptions): Promise<HarnessEntry> {
    return this.create("prompt", title, content, options);
  }

  /** Adds the description of a role to delegate to. */
  createSubagent(title: string, content: string, options?: CreateOptions): Promise<HarnessEntry> {
    return this.create("subagent", title, content, options);
  }

  /** Adds a skill. It needs `import` and `callable`, or a whole `reference`. */
  createSkill(title: string, content: string, options: CreateOptions): Promise<HarnessEntry> {
    return this.create("skill", title, content, options);
  }

  /** Adds an entry of any kind. An id that exists is an error. */
  create(
    kind: HarnessKind,
    title: string,
    content: string,
    options: CreateOptions = {},
  ): Promise<HarnessEntry> {
    return this.#edit({ ...options, action: "create", kind, title, content });
  }

  /** Sets the given fields, keeps the others, and raises the version. */
  update(kind: HarnessKind, id: string, fields: EntryFields & WriteOptions): Promise<HarnessEntry> {
    return this.#edit({ ...fields, action: "update", kind, id });
  }

  /** Removes an entry, and gives it as it was. */
  delete(kind: HarnessKind, id: string, options: WriteOptions = {}): Promise<HarnessEntry> {
    return this.#edit({ ...options, action: "delete", kind, id });
  }

  async #edit({ scope, signal, ...given }: Edit & WriteOptions): Promise<HarnessEntry> {
    const edit = checkEdit(given, scopeOr(scope));
    return await this.#store.update(edit.scope, (state) => {
      const { before, after } = applyEdit(state, edit, { source: "agent", now: this.#now() });
      return { result: (after ?? before)! };
    }, signal);
  }

  /** Applies all of `edits` in order, or none, and records why. They must share one scope. */
  async refine(
    summary: string,
    edits: readonly Edit[],
    options: RefineOptions = {},
  ): Promise<Refinement> {
    const trigger = checkText("summary", summary);
    if (!trigger.trim()) throw invalid('"summary" is empty', "say what was learned");
    const checked = checkEdits(edits, scopeOr(options.scope));
    const record = {
      id: newRefinementId(),
      trigger,
      changes: checked.map(({ action, kind, id }) => `${action} ${kind}:${id}`),
      evidence: checkText("evidence", options.evidence ?? ""),
      outcome: checkText("expected_outcome", options.expectedOutcome ?? ""),
    };
    const origin = options.runId ? { run_id: options.runId } : {};
    return await this.#store.update(checked[0]!.scope, (state) => {
      const now = this.#now();
      const changes = applyEdits(state, checked, now);
      options.check?.(changes);
      return recorded(state, { ...record, created_at: now, ...origin }, changes);
    }, options.signal);
  }

  /** What {@link refine} would do to each entry now. It throws as that would, and writes nothing. */
  async preview(edits: readonly Edit[], scope?: HarnessScope): Promise<EntryChange[]> {
    const checked = checkEdits(edits, scopeOr(scope));
    return applyEdits(await this.#store.read(checked[0]!.scope), checked, this.#now());
  }

  /**
   * Undoes a refinement, as a new one. It refuses if one of those entries has changed since.
   * Without a scope it looks in both.
   */
  async rollback(refinement: string, options: WriteOptions = {}): Promise<Refinement> {
    const { id: undone, scope: named = options.scope } = splitId(checkText("id", refinement));
    const scope = await this.#scopeOfRefinement(undone, named ? [scopeOr(named)] : SCOPES);
    const undo = await this.#store.readUndo(scope, undone);
    if (!undo) {
      throw new CtxError("no_undo", `there is no undo data for the refinement ${undone}`, {
        hint: "another program made it, or that data was deleted; edit the entries instead",
      });
    }
    const id = newRefinementId();
    return await this.#store.update(scope, (state) => {
      const now = this.#now();
      const changes = applyUndo(state, undo, now);
      return recorded(state, {
        id,
        trigger: `roll back ${undone}`,
        changes: changes.map(describeChange),
        evidence: "",
        outcome: "",
        created_at: now,
        rollback_of: undone,
      }, changes);
    }, options.signal);
  }

  async #scopeOfRefinement(id: string, scopes: readonly HarnessScope[]): Promise<HarnessScope> {
    for (const scope of scopes) {
      if ((await this.snapshot(scope)).refinements.some((it) => it?.id === id)) return scope;
    }
    const message = `there is no ${scopes.join(" or ")} refinement ${JSON.stringify(id)}`;
    throw new InputError("not_found", message, { hint: "the overview lists the latest ids" });
  }

  /** All of one scope, as it is stored now. */
  async snapshot(scope?: HarnessScope): Promise<HarnessState> {
    return await this.#store.read(scopeOr(scope));
  }

  /** A short text for a person, of one scope or else of both. */
  async overview(scope?: HarnessScope): Promise<string> {
    const scopes = scope ? [scope] : SCOPES;
    const parts = scopes.map(async (name) => overviewOf(name, await this.snapshot(name)));
    return (await Promise.all(parts)).join("\n\n");
  }

  #now(): string {
    return this.#clock.now().toISOString();
  }
}
