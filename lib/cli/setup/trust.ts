import { count } from "../../base/text.ts";
import { Consent, describeReach } from "../../config/consent.ts";
import { resolverOf } from "../../host/plans.ts";
import type { Handler } from "../command.ts";
import { green, note, print, printJson, yellow } from "../terminal.ts";

export const trust: Handler = (call) => {
  const reach = resolverOf(call).allReach();
  const consent = new Consent(call.workspace);
  const fresh = consent.missing(reach);
  if (call.has("revoke")) consent.revoke();
  else if (fresh.length && !call.has("list")) consent.remember(fresh);

  const missing = consent.missing(reach);
  const listed = reach.map((item) => ({ ...item, trusted: !missing.includes(item) }));
  if (call.json) return printJson({ root: call.workspace.root, reach: listed });
  if (reach.length === 0) return print("This workspace reaches nothing beyond itself.");
  for (const item of listed) {
    print(item.trusted ? green("trusted    ") : yellow("untrusted  "), describeReach(item));
  }
  if (fresh.length && missing.length === 0) {
    note(
      `Remembered ${
        count(fresh.length, "new consent")
      }. A change needs consent again; \`ctx trust --revoke\` undoes this.`,
    );
  }
};
