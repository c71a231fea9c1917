import { diagnose } from "../../host/doctor.ts";
import type { Handler } from "../command.ts";
import { columns, dim, green, print, printJson, red, yellow } from "../terminal.ts";

const COLOURS = { ok: green, warning: yellow, failed: red };

export const doctor: Handler = async (call) => {
  const checks = await diagnose(call.locations, call.extensions, call.stopSignal());
  const ok = checks.every(({ status }) => status !== "failed");
  if (call.json) printJson({ ok, checks });
  else {
    print(columns(checks.flatMap(({ name, status, detail, hint }) => [
      [name, COLOURS[status](status), detail],
      ...hint ? [["", "", dim(`hint: ${hint}`)]] : [],
    ])));
  }
  return ok ? 0 : 1;
};
