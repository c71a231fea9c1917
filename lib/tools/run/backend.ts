import { CtxError } from "../../base/errors.ts";
import type { Backend } from "../backend.ts";
import { page } from "../output.ts";
import type { ReopenArguments } from "./spec.ts";

export const reopen: Backend<ReopenArguments> = {
  async call({ result, offset = 0 }, context) {
    const earlier = await context.earlierResult(result);
    if (!earlier) throw new CtxError("not_found", `this run has no result ${result}`);
    return page(earlier.text, offset, earlier.pageBytes);
  },
};
