// Runs that work side by side share their commits, since a commit costs far more than its rows.

interface Waiting {
  /** Does the writing, and gives what tells its caller once that is durable. */
  write(): () => void;
  reject(error: unknown): void;
}

export class GroupCommit {
  readonly #waiting: Waiting[] = [];

  /** `commit` runs its body as one durable transaction. */
  constructor(readonly commit: <T>(body: () => T) => T) {}

  /** Runs `body` with all that come before the event loop's next turn. It may run twice. */
  add<T>(body: () => T): Promise<T> {
    const { promise, resolve, reject } = Promise.withResolvers<T>();
    const write = () => resolve.bind(undefined, body());
    if (this.#waiting.push({ write, reject }) === 1) setImmediate(() => this.flush());
    return promise;
  }

  flush(group = this.#waiting.splice(0)): void {
    if (group.length === 0) return;
    try {
      for (const tell of this.commit(() => group.map(({ write }) => write()))) tell();
    } catch (error) {
      // Nothing was stored, and one's fault must not be the others'.
      if (group.length === 1) group[0]!.reject(error);
      else for (const each of group) this.flush([each]);
    }
  }
}
