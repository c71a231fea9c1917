// Where a shared journal is. Only the operator says so, and the URL is a secret.
import { JOURNAL_VARIABLE } from "../base/env.ts";
import { InputError } from "../base/errors.ts";
import { isLoopback } from "../base/network.ts";

/** A dead owner's run is free after this long. */
const LEASE_SECONDS = 20;
const SSL_MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];

/** A PostgreSQL server, and how to talk to it. */
export interface JournalServer {
  /** What the client takes, with the password. */
  url: string;
  /** A name or an address, as a URL spells it. */
  host: string;
  port: number;
  /** The certificates and keys that it names. */
  files: string[];
  leaseMs: number;
}

/** No message shows any part of the URL: in a faulty one, the password could be anywhere. */
function faulty(why: string, hint: string): InputError {
  return new InputError("invalid_journal_url", `${JOURNAL_VARIABLE} ${why}`, { hint });
}

export function journalServer(text: string): JournalServer {
  const url = URL.parse(text.trim());
  const isPlain = url && /^postgres(ql)?:$/.test(url.protocol) && !url.hash &&
    /^([\w.-]+|\[.*\])$/.test(url.hostname) && !url.pathname.includes("@") &&
    !["host", "port"].some((name) => url.searchParams.has(name));
  if (!isPlain) {
    throw faulty(
      "is not a PostgreSQL URL with one host",
      "write postgres://USER:PASSWORD@HOST:PORT/DATABASE, with any / ? # @ in the password percent-encoded",
    );
  }
  const { hostname: host, searchParams: options } = url;
  const seconds = Number(options.get("lease_seconds") ?? LEASE_SECONDS);
  if (!(seconds >= 1 && seconds <= 3600)) {
    throw faulty("has a lease_seconds that is not from 1 to 3600", "correct it, or leave it out");
  }
  options.delete("lease_seconds");
  const wantsTls = !isLoopback(url) || options.keys().some((name) => name.startsWith("ssl"));
  const mode = options.get("sslmode") ?? (wantsTls ? "verify-full" : "disable");
  if (!SSL_MODES.includes(mode)) {
    throw faulty("has an unknown sslmode", `use one of ${SSL_MODES.join(", ")}`);
  }
  options.set("sslmode", mode);
  url.port ||= "5432";
  const files = ["sslrootcert", "sslcert", "sslkey"].flatMap((name) => options.getAll(name))
    .filter((file) => file !== "system");
  return { url: url.href, host, port: Number(url.port), files, leaseMs: seconds * 1000 };
}

/** What must not be shown of it. A password that is one short word would match ordinary text. */
export function journalSecrets(text: string): string[] {
  const url = URL.parse(text.trim());
  const written = url?.password || url?.searchParams.get("password") || "";
  const decoded = new URLSearchParams(`p=${written.replace(/[+&]/g, encodeURIComponent)}`).get(
    "p",
  )!;
  return [text.trim(), ...[written, decoded].filter((word) => !/^[a-z]{0,11}$/.test(word))];
}
