import { dirname } from "node:path";
import { CtxError, InputError } from "../base/errors.ts";
import { readText, statIfPresent, writeAtomic } from "../base/files.ts";
import { isObject, parseJson } from "../base/json.ts";
import { configReach } from "./key_reach.ts";
import type { Reach } from "./reach.ts";
import { consentFile, makePrivateDir, stateDirError } from "./state_dir.ts";
import type { Workspace } from "./workspace.ts";

/** How the operator can consent beyond what `ctx trust` has remembered. */
export interface ConsentOptions {
  /** Consent to everything, for this process only (`--trust`). */
  trust?: boolean;
  /** Asks a person. A yes is remembered. */
  ask?(reach: readonly Reach[]): Promise<boolean>;
}

const FORMAT = 1;

/** One line for a list of reach. */
export function describeReach({ file, line, subject, description }: Reach): string {
  return `${file}:${line}: ${subject} ${description}`;
}

/** The operator's consent to a workspace's reach. */
export class Consent {
  readonly #workspace: Workspace;
  readonly #options: ConsentOptions;
  #remembered: Set<string> | undefined;

  constructor(workspace: Workspace, options: ConsentOptions = {}) {
    this.#workspace = workspace;
    this.#options = options;
  }

  /** The config's reach under these subjects, such as `db` or `connectors.git.platform`. */
  reachOf(...subjects: string[]): Reach[] {
    return configReach(this.#workspace, subjects);
  }

  /** The part of `reach` that has no consent. */
  missing(reach: readonly Reach[]): Reach[] {
    return this.#options.trust ? [] : reach.filter(({ hash }) => !this.#hashes().has(hash));
  }

  /** Whether all of a subject's reach has consent, also the part that it can work without. */
  covers(subject: string): boolean {
    return this.missing(this.reachOf(subject)).length === 0;
  }

  /** Throws unless every path and endpoint in `reach` has consent, or gets it now. */
  async require(reach: readonly Reach[]): Promise<void> {
    const missing = this.missing(
      reach.filter(({ kind }) => kind !== "script" && kind !== "symlinks"),
    );
    if (missing.length === 0) return;
    if (await this.#options.ask?.(missing)) return this.remember(missing);
    const list = missing.map((item) => `\n  ${describeReach(item)}`).join("");
    throw new InputError(
      "untrusted",
      `this workspace reaches beyond itself without consent:${list}`,
      {
        hint: "review it and run `ctx trust`, or pass --trust (CTX_TRUST=1) for one command",
      },
    );
  }

  /** {@link require}, for the config's reach under these subjects. */
  requireFor(...subjects: string[]): Promise<void> {
    return this.require(this.reachOf(...subjects));
  }

  /** Remembers consent to `reach`, beside what is remembered already. */
  remember(reach: readonly Reach[]): void {
    this.#store([...this.#hashes(), ...reach.map(({ hash }) => hash)]);
  }

  /** Forgets every consent given to this workspace. */
  revoke(): void {
    this.#store([]);
  }

  #store(hashes: string[]): void {
    const path = consentFile(this.#workspace);
    if (!path) throw stateDirError();
    this.#hashes(); // Refuses a newer format before it is replaced.
    makePrivateDir(dirname(path));
    this.#remembered = new Set(hashes);
    const content = { format: FORMAT, root: this.#workspace.root, hashes: [...this.#remembered] };
    writeAtomic(path, `${JSON.stringify(content, null, 2)}\n`, 0o600);
  }

  #hashes(): Set<string> {
    if (this.#remembered) return this.#remembered;
    const path = consentFile(this.#workspace);
    if (!path || !statIfPresent(path)) return new Set();
    const stored = parseJson(readText(path), path);
    if (!isObject(stored) || stored.format !== FORMAT || !Array.isArray(stored.hashes)) {
      throw new CtxError("newer_format", `${path} is not in a format that this ctx knows`, {
        hint: "upgrade ctx, or delete the file and run `ctx trust` again",
      });
    }
    return this.#remembered = new Set(stored.hashes.map(String));
  }
}
