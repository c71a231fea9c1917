// Which of the client's errors may pass, and what a user can do about the others.
import { JOURNAL_VARIABLE } from "../../base/env.ts";
import { CtxError, messageOf } from "../../base/errors.ts";
import { explain } from "../../base/explain.ts";
import { TransientError } from "../../base/retry.ts";

/** A lost connection, a server that is starting, stopping, full or a standby, or a clash of locks. */
const PASSING =
  /^(08(?!P01)|57P0[1-35]|57014|53300|25006|25P03|40|55P03|CONNECT|QUERY_TIMEOUT|CANCEL_|E(CONN|PIPE|TIMEDOUT|HOST|NET|AI_AGAIN|ADDR|OF))/;

const HINTS: [code: RegExp, hint: string][] = [
  [/^28/, `check the user and the password in ${JOURNAL_VARIABLE}, and the server's pg_hba.conf`],
  [/^3D/, "create that database; ctx makes its own tables in it"],
  [/^42501/, "give the user CREATE on the database, or all rights on the workspace's schema"],
  [/^53100/, "free some space on the server and try again; what was committed is intact"],
  [/^SSL_NOT/, "turn TLS on in the server; or, on a network that you trust, add ?sslmode=disable"],
  [
    /CERT|TLS|SIGNATURE|ISSUER/,
    "check the host's name, and give its authority with ?sslrootcert=FILE",
  ],
];

/** A PostgreSQL code, or one of the client or of the system. */
export function codeOf(error: unknown): string {
  return String((error as { code?: unknown } | null)?.code ?? "");
}

/** The client's error as ours, which is a {@link TransientError} if another attempt may not meet it. */
export function faultOf(cause: unknown, server: string): CtxError {
  const known = explain(cause);
  if (known === cause || known.code === "not_permitted") return known;
  const code = codeOf(cause);
  const message = `the journal at ${server}: ${messageOf(cause) || code}`;
  if (PASSING.test(code)) {
    const hint = "check the server, then try again: what was recorded is intact, and runs resume";
    return new TransientError("journal_unreachable", `cannot reach ${message}`, { hint, cause });
  }
  const hint = HINTS.find(([codes]) => codes.test(code))?.[1] ?? `check ${JOURNAL_VARIABLE}`;
  return new CtxError("journal_refused", `cannot use ${message}`, { hint, cause });
}
