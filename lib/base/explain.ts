import { CtxError, messageOf } from "./errors.ts";
import { own } from "./json.ts";

const DAMAGED = "restore the file from a backup, or move it away to start afresh";
const FULL = "free some disk space and try again; what was committed is intact";
const UNWRITABLE = "check the permissions of the file and its folder";

/** Primary SQLite result codes that a user can do something about. */
const SQLITE_FAULTS: Record<number, [code: string, hint: string]> = {
  5: ["database_busy", "another process is writing to it; try again when that has finished"],
  8: ["not_writable", UNWRITABLE],
  10: ["io_error", "check that the disk has free space and is healthy, then try again"],
  11: ["database_damaged", DAMAGED],
  13: ["disk_full", FULL],
  14: ["not_writable", UNWRITABLE],
  26: ["database_damaged", DAMAGED],
};

/** SQLite's own words for those codes, since Deno leaves `errcode` off some of its errors. */
const SQLITE_MESSAGES: Record<string, number> = {
  "database is locked": 5,
  "attempt to write a readonly database": 8,
  "disk I/O error": 10,
  "database disk image is malformed": 11,
  "database or disk is full": 13,
  "unable to open database file": 14,
  "file is not a database": 26,
};

/** The primary SQLite result code of an error from `node:sqlite`. */
export function sqliteCode(error: unknown): number | undefined {
  const code = (error as { errcode?: unknown } | null)?.errcode;
  return typeof code === "number" ? code & 0xff : own(SQLITE_MESSAGES, messageOf(error));
}

function missingPermission(message: string, cause: unknown): CtxError {
  const [, kind, target] = /Requires (\w+) access(?: to "([^"]*)")?/.exec(message) ?? [];
  if (!kind) return new CtxError("not_permitted", message, { cause });
  if (kind === "all" && target) {
    return new CtxError("not_permitted", `cannot use ${target}: Deno keeps system paths closed`, {
      hint: "name a file or folder outside /dev, /proc and /sys",
      cause,
    });
  }
  const flag = `--allow-${kind}${target ? `=${target}` : ""}`;
  return new CtxError(
    "not_permitted",
    `Deno was not given ${kind} access${target ? ` to ${target}` : ""}: add ${flag}`,
    { hint: "`ctx agent permissions NAME --flags` prints every flag that an agent needs", cause },
  );
}

/**
 * Turns anything thrown into a {@link CtxError}, giving faults of the machine (permissions, a full
 * disk, a damaged database) their next step. `subject` names the file when the fault does not.
 */
export function explain(error: unknown, subject?: string): CtxError {
  if (error instanceof CtxError) return error;
  const raw = messageOf(error);
  if (/Requires \w+ access/.test(raw)) return missingPermission(raw, error);
  const message = subject ? `${subject}: ${raw}` : raw;
  const fault = (code: string, hint: string) => new CtxError(code, message, { hint, cause: error });
  if (/Can't escalate parent thread/.test(raw)) {
    return fault(
      "not_permitted",
      "a tool may write where a program named in --allow-run is: use --allow-run with no names",
    );
  }
  const sqlite = SQLITE_FAULTS[sqliteCode(error) ?? 0];
  if (sqlite) return fault(...sqlite);
  if (/No space left|quota exceeded|not enough space/i.test(raw)) return fault("disk_full", FULL);
  if (error instanceof Deno.errors.PermissionDenied || /Read-only file system/.test(raw)) {
    return fault("not_writable", UNWRITABLE);
  }
  if (/\(os error \d+\)/.test(raw)) return fault("io_error", "check the path and try again");
  return fault("internal", "run again with --debug to see the stack, and report it");
}
