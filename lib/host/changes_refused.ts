import { CtxError } from "../base/errors.ts";
import { count } from "../base/text.ts";
import type { Obstacle } from "../changes/steps.ts";

/** An apply or an undo changed nothing, because of `paths`. The CLI exits 4. */
export class ChangesRefused extends CtxError {
  override name = "ChangesRefused";

  constructor(code: string, message: string, hint: string, readonly paths: Obstacle[] = []) {
    const shown = paths.slice(0, 20).map(({ path, why }) => `\n  ${path}: ${why}`).join("");
    const rest = paths.length > 20 ? `\n  and ${count(paths.length - 20, "more path")}` : "";
    super(code, message + shown + rest, { hint });
  }
}
