import { CtxError } from "../../base/errors.ts";
import type { Backend, BackendFactory } from "../backend.ts";
import { page } from "../output.ts";

const reopen: Backend = {
  call({ result, offset = 0 }, context) {
    const earlier = context.earlierResult(result as number);
    if (!earlier) {
      return Promise.reject(new CtxError("not_found", `this run has no result ${result}`));
    }
    return Promise.resolve(page(earlier.text, offset as number, earlier.pageBytes));
  },
};

/** `runtime.reopen`. The run itself carries out `agent.invoke`. */
export const runBackend: BackendFactory = () => reopen;
