// The cap on a batch's total cost. As with a run's budgets, a request holds the most that it can
// cost while it is in flight, and is told how much it may write.
import { CtxError } from "../base/errors.ts";
import { dearest, LEAST_OWN_LIMIT, MIN_OUTPUT_TOKENS, outputWithin } from "../core/budgets.ts";
import type { ModelSettings } from "../models/model.ts";
import { CAP_REACHED } from "./results.ts";

/** Money that is set aside for one request. */
export interface Hold {
  output_tokens: number;
  cost_usd: number;
}

export class Purse {
  #spent: number;
  readonly #holds = new Set<Hold>();
  #freed = Promise.withResolvers<void>();

  /** This process may use a `part`, up to 1, of the cap. Its earlier attempts have `spent` of that. */
  constructor(
    readonly cap: { total: number; part: number },
    spent: number,
    readonly concurrency: number,
  ) {
    this.#spent = spent;
  }

  /**
   * Holds what a request of `input` tokens may cost, with at most `most` tokens of output. While
   * those in flight leave too little, it gives a promise for when to ask again.
   */
  hold(model: ModelSettings, input: number, most: number): Hold | Promise<void> {
    const { total, part } = this.cap;
    const left = total * part - this.#spent;
    const affordable = outputWithin(left, model, input);
    if (affordable < MIN_OUTPUT_TOKENS) {
      const what = part < 1 ? "this shard reached its part of the" : "the batch reached its";
      throw new CtxError(CAP_REACHED, `${what} cap of $${total}`, {
        hint: "give the same --key and a higher --max-cost-usd to go on",
      });
    }
    const share = Math.max(LEAST_OWN_LIMIT, Math.floor(affordable / this.concurrency / 2));
    const output_tokens = Math.min(most, affordable, share);
    const held = this.#holds.values().reduce((sum, { cost_usd }) => sum + cost_usd, 0);
    if (outputWithin(left - held, model, input) < output_tokens) return this.#freed.promise;
    const cost_usd = dearest(model, input, Number.isFinite(output_tokens) ? output_tokens : 0);
    const hold = { output_tokens, cost_usd };
    this.#holds.add(hold);
    return hold;
  }

  /** Ends a hold, with what its request really cost. */
  settle(hold: Hold, cost: number): void {
    this.#holds.delete(hold);
    this.#spent += cost;
    this.#freed.resolve();
    this.#freed = Promise.withResolvers();
  }
}
