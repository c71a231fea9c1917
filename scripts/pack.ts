// Packs the built bundle into one executable, with `deno compile`.
import { basename, dirname, join } from "node:path";
import { CtxError, messageOf } from "../lib/base/errors.ts";
import { deno, DIST } from "./deno.ts";

/** The systems that a release has a binary for, by Deno's names for them. */
export const TARGETS: readonly string[] = [
  "x86_64-unknown-linux-gnu",
  "aarch64-unknown-linux-gnu",
  "x86_64-apple-darwin",
  "aarch64-apple-darwin",
  "x86_64-pc-windows-msvc",
];

/** One executable to make. */
export interface Binary {
  target: string;
  /** Its path, less the `.exe` that one for Windows gets. */
  output: string;
  /** The Deno flags that it runs under. */
  flags: readonly string[];
}

function failure(target: string, cause: unknown): CtxError {
  const printed = messageOf(cause).trim();
  if (!/denort/i.test(printed)) return new CtxError("compile_failed", printed, { cause });
  return new CtxError("no_runtime", `cannot get Deno's runtime for ${target}\n${printed}`, {
    hint: "compile where Deno can download it, or set DENORT_BIN to a copy of `denort`; " +
      "dist/ctx runs the same program on an installed Deno",
    cause,
  });
}

/** Writes the executable and gives its path. A failure leaves what was there before. */
export async function pack({ target, output, flags }: Binary): Promise<string> {
  const path = target.includes("windows") ? output.replace(/(\.exe)?$/i, ".exe") : output;
  Deno.mkdirSync(dirname(path), { recursive: true });
  // A folder, so that the file has its final name: Deno records that in the binary.
  const scratch = Deno.makeTempDirSync({ dir: dirname(path), prefix: ".compile-" });
  const partial = join(scratch, basename(path));
  try {
    await deno(
      "compile",
      ...flags,
      ...["--no-config", "--no-remote", "--no-npm", "--no-check"],
      // Or the binary loads compiled code from the shared temporary folder, whoever put it there.
      "--no-code-cache",
      // Deno follows imports but not `new Worker`, so the whole folder is named.
      ...["--include", join(DIST, "lib")],
      ...["--target", target, "--output", partial],
      join(DIST, "ctx.js"),
    );
    Deno.renameSync(partial, path);
    return path;
  } catch (cause) {
    throw failure(target, cause);
  } finally {
    Deno.removeSync(scratch, { recursive: true });
  }
}
