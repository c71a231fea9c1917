// Reads a prompt's files under the file tools' rules. It runs in the supervisor, before any Worker.
import { basename, dirname, resolve } from "node:path";
import { InputError } from "../../base/errors.ts";
import { MIB, readBytes } from "../../base/files.ts";
import { isInside, portablePath, realPathIfVisible } from "../../base/paths.ts";
import { decodeText, looksBinary, withLf } from "../../base/text.ts";
import type { Workspace } from "../../config/workspace.ts";
import { type Fence, locate } from "../files/fence.ts";
import { fenceOf } from "../files/fence_of.ts";
import { IgnoredFiles } from "../files/ignored.ts";
import { SET_ENCODING } from "../files/read_file.ts";
import { namedPlaces, type PromptSources } from "./sources.ts";

/** A file's text. `path` is relative to the checkout, and `fault` says where bytes were invalid. */
export interface PromptFile {
  path: string;
  text: string;
  fault?: string;
}

export class PromptReader {
  readonly #fence: Fence;
  readonly #ignored: IgnoredFiles;

  constructor(readonly workspace: Workspace, readonly sources: PromptSources) {
    const { root } = sources;
    // What the agent names is let in even if git ignores it, as with a binding's `paths`. What a
    // symlink there leads to is not.
    const allowed = [root, ...namedPlaces(sources)].map((base) => ({ base }));
    this.#fence = fenceOf({ root, allowed }, { workspace });
    this.#ignored = new IgnoredFiles(workspace, this.#fence);
  }

  /** The real path of a file in the checkout. Throws if a file tool would refuse it. */
  locate(path: string): string {
    this.#ignored.refuse(path);
    return locate(this.#fence, path, "read");
  }

  /** A file in the checkout. */
  read(path: string): PromptFile {
    return this.decode(path, readBytes(this.locate(path), MIB, path));
  }

  /** One of `files`. The resolver has made one outside the checkout reach, which needs consent. */
  named(written: string): PromptFile {
    const { root, outside } = this.sources;
    const spelled = resolve(root, written);
    const real = realPathIfVisible(spelled);
    if (!outside.includes(real)) {
      return this.read(portablePath(root, isInside(root, spelled) ? spelled : real));
    }
    const top = resolve(real, "/");
    const fence = fenceOf({ root: top, allowed: [{ base: dirname(real) }] }, this);
    locate(fence, portablePath(top, real), "read");
    return this.decode(basename(spelled), readBytes(real, MIB, written));
  }

  decode(path: string, bytes: Uint8Array): PromptFile {
    const { encoding } = this.#fence;
    if (looksBinary(bytes, encoding)) {
      throw new InputError("binary_file", `${path} is a binary file of ${bytes.length} bytes`);
    }
    const { text, fault } = decodeText(bytes, encoding);
    return { path, text: withLf(text), fault: fault && `${path}: ${fault}; ${SET_ENCODING}` };
  }
}
