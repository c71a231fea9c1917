// Which files of the project a command line runs, as opposed to those that it works on.
import { basename, isAbsolute } from "node:path";
import { readBytes, statIfPresent } from "../../base/files.ts";
import { textFileHash } from "../../base/hash.ts";
import { looksBinary } from "../../base/text.ts";
import { resourcePath, type Workspace } from "../../config/workspace.ts";

const INTERPRETER =
  /^((ba|da|z|k|a|fi)?sh|node|deno|bun|tsx|py|python|uv|ruby|perl|php|lua|pwsh|powershell)[\d.]*(\.exe)?$/i;

const SHELL = /^(ba|da|z|k|a|fi)?sh\b/i;

/** What follows one of these is inline code, a module's name or data. To a shell, `-e` is a flag. */
const ENDS_SHELL_OPTIONS = /^-[a-z]*c[a-z]*$/;
const ENDS_OPTIONS = /^(-[cem]|--eval|eval|fmt|lint|check|test)$/;

/** Options whose value is a file, but not the script. */
const TAKES_FILE =
  /^(-r|--(config|env-file|import|import-map|loader|lock|preload|rcfile|require|tsconfig|with-requirements))$/;

function isFile(path: string): boolean {
  try {
    return statIfPresent(path)?.isFile ?? false;
  } catch {
    // An argument need not be a possible path at all.
    return false;
  }
}

/** The place in `argv` of its script: a program given by a relative path, or an interpreter's file. */
export function scriptIndex(workspace: Workspace, argv: readonly string[]): number | undefined {
  const [program = ""] = argv;
  const name = basename(program);
  if (INTERPRETER.test(name)) {
    const endsOptions = SHELL.test(name) ? ENDS_SHELL_OPTIONS : ENDS_OPTIONS;
    const items = argv.map((item) => item === "-c" && /^deno/i.test(name) ? "--config" : item);
    for (const [at, item] of items.entries()) {
      if (endsOptions.test(item)) break;
      if (at === 0 || TAKES_FILE.test(items[at - 1]!)) continue;
      if (isFile(resourcePath(workspace, item))) return at;
    }
  }
  if (program !== name && !isAbsolute(program)) return 0;
}

/** A hash of a script that ignores how it was saved; null for a binary, or one that is not there. */
export function scriptHash(path: string, maxBytes?: number): string | null {
  try {
    const bytes = readBytes(path, maxBytes);
    return looksBinary(bytes) ? null : textFileHash(bytes);
  } catch {
    return null;
  }
}
