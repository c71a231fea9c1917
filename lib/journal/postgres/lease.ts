// Owning a tree across machines. A row of `owners` says who does, until it expires, and every append
// checks that row in its own transaction. So no timing can make two owners write.
import { abortable, sleep } from "../../base/async.ts";
import { CtxError } from "../../base/errors.ts";
import { TransientError } from "../../base/retry.ts";
import { machineName } from "../../config/operator.ts";
import type { Batch, EventRow, Lease } from "../journal.ts";
import { discardLock, isLocked, tryLock, unlock } from "../locks.ts";
import { batchStatements, blobOf, conflicts, rowsAfter } from "../sql/events.ts";
import type { Queries, Statement } from "../sql/store.ts";
import type { Connection } from "./connection.ts";
import { codeOf } from "./faults.ts";
import { POSTGRES, REFUSED } from "./schema.ts";

const OURS = "owners.root = ?1 AND token = ?2";
const EXPIRY = "clock_timestamp() + ?3 * interval '1 ms'";
const RENEW = `UPDATE owners SET expires = ${EXPIRY} WHERE ${OURS} RETURNING appended`;
const FENCE = `WITH ours AS (
    UPDATE owners SET expires = ${EXPIRY}, appended = ?4 WHERE ${OURS} AND appended < ?4 RETURNING 1
  ) SELECT @.refuse() WHERE NOT EXISTS (SELECT FROM ours)`;
/** Another run took the run key at the same moment. */
const EXCLUDED = "23P01";

/** An owner also holds an OS lock named by its token, so its own machine sees its death at once. */
function diedHere(folder: string, token: string): boolean {
  return /^[0-9a-f-]+$/.test(token) && isLocked(folder, token) === false;
}

/** Those of these trees whose owner is alive, as far as anyone can tell. */
export async function ownedOf(
  db: Queries,
  folder: string,
  rootIds: readonly string[],
): Promise<string[]> {
  const owners = await db.query<{ root: string; token: string }>(
    `SELECT root, token FROM owners
      WHERE root = ANY (string_to_array(?1, ',')) AND expires > clock_timestamp()`,
    rootIds.join(),
  );
  return owners.filter(({ token }) => !diedHere(folder, token)).map(({ root }) => root);
}

/** Gives the time since it was called. One clock stands while the machine sleeps; the other can be set. */
function timer(): () => number {
  const [steady, wall] = [performance.now(), Date.now()];
  return () => Math.max(performance.now() - steady, Date.now() - wall);
}

export class PostgresLease implements Lease {
  readonly machine = machineName();
  readonly #db: Connection;
  readonly #folder: string;
  readonly #root: string;
  readonly #token = crypto.randomUUID();
  readonly #lock: Deno.FsFile;
  readonly #ms: number;
  /** Aborts, with the error that every later use gets, once the lease is lost or given back. */
  readonly #over = new AbortController();
  #appends = 0;
  #sinceRenewal = timer();
  #polling: Promise<string | undefined> | undefined;

  private constructor(db: Connection, folder: string, rootId: string) {
    [this.#db, this.#folder, this.#root, this.#ms] = [db, folder, rootId, db.server.leaseMs];
    this.#lock = tryLock(folder, this.#token)!;
  }

  /** Undefined if the tree has an owner. `folder` is the workspace's, in this machine's state. */
  static async take(db: Connection, folder: string, rootId: string): Promise<Lease | undefined> {
    const lease = new PostgresLease(db, folder, rootId);
    let isTaken = false;
    try {
      isTaken = await lease.#take();
    } finally {
      if (!isTaken) lease.#unlock();
    }
    if (isTaken) lease.#keepAlive().catch((error) => lease.#over.abort(error));
    return isTaken ? lease : undefined;
  }

  async append(batch: Batch): Promise<boolean> {
    const number = ++this.#appends;
    let isStored = true;
    try {
      const since = timer();
      await this.#retried(() => this.#db.batch(this.#statements(batch, number)));
      this.#sinceRenewal = since;
    } catch (error) {
      if (![REFUSED, EXCLUDED].includes(codeOf((error as Error).cause))) throw error;
      // What came first may be an attempt of our own whose answer was lost. The row tells.
      isStored = await this.#retried(() => this.#renew()) === number;
    }
    // The caller acts next. A process that was frozen meanwhile may have been replaced.
    while (this.#sinceRenewal() > this.#ms / 2) await this.#retried(() => this.#renew());
    return isStored;
  }

  async rowsAfter(id: string, sequence: number): Promise<EventRow[]> {
    const rows = await this.#whileOurs(async () => await rowsAfter(this.#db, id, sequence));
    // Renewing fails if the lease was lost, in which case the rows may be the next owner's.
    if (rows.length) await this.#retried(() => this.#renew());
    return rows;
  }

  cancelledBy(): Promise<string | undefined> {
    // It is asked on a timer, and the questions must not pile up while the server is away.
    return this.#polling ??= this.#retried(async () => {
      const [row] = await this.#db.once<{ cancelled_by: string | null }>([
        `SELECT (SELECT cancelled_by FROM runs WHERE id = ?1) FROM owners WHERE ${OURS}`,
        ...[this.#root, this.#token],
      ]);
      if (!row) throw this.#taken();
      return row.cancelled_by ?? undefined;
    }).finally(() => this.#polling = undefined);
  }

  blob(hash: string): Promise<Uint8Array | undefined> {
    return this.#whileOurs(async () => await blobOf(this.#db, hash));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#lose("has been given back");
    const release: Statement = [`DELETE FROM owners WHERE ${OURS}`, this.#root, this.#token];
    const isReleased = await this.#db.once(release, this.#ms / 4).then(() => true, () => false);
    // If the row could not be deleted, it expires. The lock's file is then kept, unlocked, which
    // tells this machine at once that the lease is over.
    if (isReleased) this.#unlock();
    else unlock(this.#lock);
  }

  *#statements(batch: Batch, number: number): Generator<Statement> {
    yield ["SELECT @.enter(?1)", this.#root];
    for (const [condition, ...values] of conflicts(batch)) {
      yield [`SELECT @.refuse() WHERE ${condition}`, ...values];
    }
    yield* batchStatements(POSTGRES, this.#root, batch);
    // Last, so that a long upload does not hold up the renewals.
    yield [FENCE, this.#root, this.#token, this.#ms, number];
  }

  async #take(): Promise<boolean> {
    const take = async (dead: string) => {
      const rows = await this.#db.retried(() =>
        this.#db.once([
          `WITH entered AS (SELECT @.enter(?1))
            INSERT INTO owners SELECT ?1, ?2, ?4, ${EXPIRY}, 0 FROM entered
            ON CONFLICT (root) DO UPDATE SET token = ?2, machine = ?4, expires = ${EXPIRY}, appended = 0
            WHERE owners.expires < clock_timestamp() OR owners.token IN (?2, ?5) RETURNING 1`,
          ...[this.#root, this.#token, this.#ms, this.machine, dead],
        ])
      );
      return rows.length > 0;
    };
    if (await take("")) return true;
    const holder = "SELECT token FROM owners WHERE root = ?1";
    const [{ token } = { token: "" }] = await this.#db.query<{ token: string }>(holder, this.#root);
    if (token && !diedHere(this.#folder, token) || !await take(token)) return false;
    discardLock(this.#folder, token);
    return true;
  }

  /** Gives the number of the last batch that is stored. */
  async #renew(timeoutMs?: number): Promise<number> {
    const since = timer();
    const renewal: Statement = [RENEW, this.#root, this.#token, this.#ms];
    const [row] = await this.#db.once<{ appended: number }>(renewal, timeoutMs);
    if (!row) throw this.#taken();
    this.#sinceRenewal = since;
    return row.appended;
  }

  /** Renews until the lease ends. An owner that is cut off stops when it could first be replaced. */
  async #keepAlive(): Promise<void> {
    const pause = this.#ms / 4;
    for (let failures = 0;;) {
      await sleep(failures ? pause / 5 : pause, this.#over.signal);
      try {
        await abortable(this.#renew(pause), AbortSignal.timeout(pause));
        failures = 0;
      } catch (error) {
        // One failure proves nothing: the timers of a process that was frozen all fire at once.
        if (++failures > 1 && this.#sinceRenewal() > this.#ms) throw this.#cutOff(error);
      }
    }
  }

  #retried<T>(attempt: () => Promise<T>): Promise<T> {
    return this.#whileOurs(() => this.#db.retried(attempt, this.#over.signal));
  }

  /** After retries that were all in vain, what is stored is not known, so nothing may follow. */
  async #whileOurs<T>(work: () => Promise<T>): Promise<T> {
    this.#over.signal.throwIfAborted();
    try {
      return await abortable(work(), this.#over.signal);
    } catch (error) {
      throw error instanceof TransientError ? this.#cutOff(error) : error;
    }
  }

  #taken(): unknown {
    return this.#lose("was taken over, because this process had been silent for too long");
  }

  #cutOff(cause: unknown): unknown {
    const why = cause instanceof CtxError ? cause.message : "the journal does not answer";
    return this.#lose(`stopped here: ${why}`, cause);
  }

  #lose(what: string, cause?: unknown): unknown {
    const hint = `what was recorded is intact; go on with \`ctx agent resume ${this.#root}\``;
    this.#over.abort(new CtxError("run_lost", `the run ${this.#root} ${what}`, { hint, cause }));
    return this.#over.signal.reason;
  }

  #unlock(): void {
    discardLock(this.#folder, this.#token);
    unlock(this.#lock);
  }
}
