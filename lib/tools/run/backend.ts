import { CtxError } from "../../base/errors.ts";
import type { Backend, BackendFactory } from "../backend.ts";
import { page } from "../output.ts";

const reopen: Backend = {
  async call({ result, offset = 0 }, context) {
    const earlier = await context.earlierResult(result as number);
    if (!earlier) throw new CtxError("not_found", `this run has no result ${result}`);
    return page(earlier.text, offset as number, earlier.pageBytes);
  },
};

/** `runtime.reopen`. The run itself carries out `agent.invoke`. */
export const runBackend: BackendFactory = () => reopen;
