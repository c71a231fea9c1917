import { join } from "node:path";
import { abortable } from "../../base/async.ts";
import type { Workspace } from "../../config/workspace.ts";
import { Refresher, type RefresherOptions } from "./refresher.ts";

/** An index that follows what runs write. */
export interface FreshIndex {
  /** Notes that a call changed these paths of the workspace; without a list, that it may have changed any. */
  touched(paths?: readonly string[]): void;
  /** Catches up. Gives the workspace whose index to read, and why that may still be stale. */
  current(signal?: AbortSignal): Promise<{ workspace: Workspace; faults: string[] }>;
}

/** Follows one tree of files. Nothing is indexed until someone is about to search. */
export class RunIndex implements FreshIndex {
  readonly #refresher: Refresher;
  #faults = Promise.resolve<string[]>([]);
  #isBehind = false;

  constructor(
    readonly workspace: Workspace,
    readonly options: RefresherOptions & { embed: boolean },
  ) {
    this.#refresher = new Refresher(workspace, options);
  }

  /** Indexes whatever changed before, and gives the warnings. */
  async start(signal?: AbortSignal): Promise<string[]> {
    const faults = await this.#refresher.start({ signal, embed: this.options.embed });
    for (const source of this.#refresher.sources) source.isTold = true;
    this.#faults = Promise.resolve(faults);
    return faults;
  }

  touched(paths?: readonly string[]): void {
    this.#isBehind ||= paths?.length !== 0;
    this.#refresher.touched(paths?.map((path) => join(this.workspace.root, path)));
  }

  async current(signal?: AbortSignal) {
    if (this.#isBehind) this.#faults = this.#refresher.refresh({ embed: this.options.embed });
    this.#isBehind = false;
    return { workspace: this.workspace, faults: await abortable(this.#faults, signal) };
  }

  close(): Promise<void> {
    return this.#refresher[Symbol.asyncDispose]();
  }
}
