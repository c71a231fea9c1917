// Finds what file tools may not read or write in a tree. A mount covers a path and not a pattern, so
// the tree is walked before each program.
import { basename, dirname } from "node:path";
import { CtxError } from "../../base/errors.ts";
import { isMissing, isSecretName } from "../../base/paths.ts";
import { foldersBetween, lstat } from "./tree.ts";

/** Something that needs a rule of its own. */
export interface Guarded {
  path: string;
  /**
   * `secret`: neither read nor written. `kept`: only read. `git`: a `.git`, likewise. `closed`: a
   * socket, a pipe, ctx's data or a folder that we cannot look into; it is hidden, but may come and go.
   */
  kind: "secret" | "kept" | "git" | "closed";
  isFolder: boolean;
  /** What it points at, if it is a symlink. */
  link?: string;
}

interface Listing {
  changed: number;
  folders: string[];
  found: Guarded[];
}

/** A folder that changed less long ago may change again with no new time stamp. */
const SETTLED_MS = 2000;

/** Whether a path lies among installed packages, which bring certificates and settings of their own. */
export function isInPackage(path: string): boolean {
  return /\/(node_modules|site-packages)\//.test(path);
}

/** Such as certifi's `cacert.pem`, without which Python can make no TLS connection. */
function isPackagedCertificate(path: string): boolean {
  if (!path.endsWith(".pem") || !isInPackage(path)) return false;
  try {
    const text = Deno.readTextFileSync(path);
    return text.includes("BEGIN CERTIFICATE") && !text.includes("PRIVATE KEY");
  } catch {
    return false;
  }
}

/** Walks trees, and lists again only the folders that have changed since the last walk. */
export class Scanner {
  readonly #kept: Set<string>;
  /** A symlink at one of these would lead a kept path elsewhere. */
  readonly #onTheWay: Set<string>;
  readonly #hidden: Set<string>;
  readonly #listings = new Map<string, Listing>();

  constructor(readOnly: readonly string[], hidden: readonly string[]) {
    this.#kept = new Set(readOnly);
    this.#onTheWay = new Set(readOnly.flatMap((path) => foldersBetween("/", path)));
    this.#hidden = new Set(hidden);
  }

  /** What is guarded below `top`, to `depth` levels. No symlink is followed. */
  scan(top: string, depth = Infinity): Guarded[] {
    const all: Guarded[] = [];
    const visit = (folder: string, left: number) => {
      const { folders, found } = this.#listing(folder);
      all.push(...found);
      if (left > 1) { for (const below of folders) visit(below, left - 1); }
    };
    visit(top, depth);
    return all;
  }

  #kindOf(path: string, entry: Deno.DirEntry): Guarded["kind"] | undefined {
    const name = entry.name.toLowerCase();
    if (name === ".git") return "git";
    if (isSecretName(name) && !(entry.isFile && isPackagedCertificate(path))) return "secret";
    if (this.#hidden.has(path) || (name === "data" && path.endsWith("/.ctx/data"))) return "closed";
    const isOurs = name === ".ctx" || name === ".rlm-mcp" || this.#kept.has(path) ||
      (name === "ctx.toml" && basename(dirname(path)).toLowerCase() === "config") ||
      (entry.isSymlink && this.#onTheWay.has(path));
    if (isOurs) return "kept";
    if (!entry.isFile && !entry.isDirectory && !entry.isSymlink) return "closed";
  }

  #listing(folder: string): Listing {
    const known = this.#listings.get(folder);
    // A program can set a folder's mtime, but not its ctime.
    const changed = lstat(folder)?.ctime?.getTime() ?? NaN;
    if (known?.changed === changed) return known;
    const listing: Listing = { changed, folders: [], found: [] };
    let entries: Deno.DirEntry[] = [];
    try {
      entries = [...Deno.readDirSync(folder)];
      // With read permission alone, a folder gives its names but nothing can be mounted in it.
      if (entries.length) Deno.lstatSync(`${folder}/.`);
    } catch (error) {
      if (error instanceof Deno.errors.PermissionDenied) {
        return { ...listing, found: [{ path: folder, kind: "closed", isFolder: true }] };
      }
      if (!isMissing(error)) throw error;
    }
    for (const entry of entries) {
      const path = `${folder}/${entry.name}`;
      const kind = this.#kindOf(path, entry);
      if ((kind || entry.isDirectory) && entry.name.includes("\ufffd") && !lstat(path)) {
        throw new CtxError(
          "sandbox_failed",
          `the sandbox cannot guard ${path}: its name is not UTF-8`,
          {
            hint: "rename it",
          },
        );
      }
      const link = kind && entry.isSymlink ? { link: Deno.readLinkSync(path) } : {};
      if (kind) listing.found.push({ path, kind, isFolder: entry.isDirectory, ...link });
      if (entry.isDirectory && (!kind || kind === "kept")) listing.folders.push(path);
    }
    if (Date.now() - changed > SETTLED_MS) this.#listings.set(folder, listing);
    return listing;
  }
}
