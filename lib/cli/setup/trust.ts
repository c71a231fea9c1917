import { count } from "../../base/text.ts";
import { describeReach } from "../../config/consent.ts";
import { reachOf } from "../../host/trust.ts";
import type { Handler } from "../command.ts";
import { green, note, print, printJson, yellow } from "../terminal.ts";

export const trust: Handler = (call) => {
  const action = call.has("revoke") ? "revoke" : call.has("list") ? undefined : "trust";
  const { reach, added } = reachOf(call.host, action);
  if (call.json) return printJson({ root: call.workspace.root, reach });
  if (reach.length === 0) return print("This workspace reaches nothing beyond itself.");
  for (const item of reach) {
    print(item.trusted ? green("trusted    ") : yellow("untrusted  "), describeReach(item));
  }
  if (added === 0) return;
  const undo = "A change needs consent again; `ctx trust --revoke` undoes this.";
  note(`Remembered ${count(added, "new consent")}. ${undo}`);
};
