// What programs need to see outside the workspace: the system, and the toolchains on ctx's own PATH.
// A binding's PATH has no say here, since a repository writes that.
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { textIfReadable } from "../../base/optional_file.ts";
import { isSecretName, realPathIfVisible } from "../../base/paths.ts";
import type { Rule } from "./policy.ts";
import { entriesOf, lstat, within } from "./tree.ts";

const SYSTEM = Deno.build.os === "darwin"
  ? "/usr /bin /sbin /System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes " +
    "/Library/Apple /Library/Developer /Library/Frameworks /Library/Java /Applications/Xcode.app " +
    "/etc /var/db/timezone /var/db/dyld /var/select"
  : "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /nix/store /gnu/store";

/** Where projects are kept among the system's folders, as in many container images. */
const SOURCES = ["/usr/src", "/usr/local/src"];

/** One of these beside `bin` marks a folder that holds an installation and nothing else. */
const INSTALLED = ["pyvenv.cfg", "conda-meta", "include/node", "lib/modules", "pkg/tool", "Cellar"];
/** What a toolchain may keep a registry's password, or its user's data, in. */
const PRIVATE = /^(credentials(\.toml)?|\.condarc|pip\.conf|npmrc|var)$/;
const MAX_LINKS = 40;

/** Where ctx runs, as far as toolchains depend on it. */
export interface Machine {
  /** The value of PATH. */
  path: string;
  home: string | undefined;
  rustupHome: string | undefined;
}

/** Read-only rules that grow as paths are added, with the symlinks on the way to each. */
export class Shown {
  readonly rules: Rule[] = [];

  covers(path: string): boolean {
    return this.rules.some((rule) => rule.access === "read" && within(rule.path, path));
  }

  /** Recreates the links by which `path` is reached, and gives the real path if there is one. */
  reach(path: string, links = 0): string | undefined {
    if (path === "/") return path;
    const folder = this.reach(dirname(path), links);
    const here = folder && join(folder, basename(path));
    const info = here && links < MAX_LINKS ? lstat(here) : undefined;
    if (!info?.isSymlink) return info && here;
    const target = Deno.readLinkSync(here!);
    if (!this.covers(here!) && !this.rules.some((rule) => rule.path === here)) {
      this.rules.push({ access: "link", path: here!, target });
    }
    return this.reach(resolve(folder!, target), links + 1);
  }

  add(path: string): void {
    const real = this.reach(path);
    if (real && !this.covers(real)) this.rules.push({ access: "read", path: real });
  }

  hide(path: string): void {
    const info = lstat(path);
    if (!info || info.isSymlink) return;
    this.rules.push({ access: "hide", path, isFolder: info.isDirectory });
  }
}

/** Root reads its own files with no privilege at all, so those that others may not read are hidden. */
function hideRootsOwn(shown: Shown, folder: string): void {
  for (const { name, isSymlink, isDirectory } of entriesOf(folder)) {
    const path = `${folder}/${name}`;
    if (isSymlink) continue;
    if (!(lstat(path)?.mode! & 0o004)) shown.hide(path);
    else if (isDirectory) hideRootsOwn(shown, path);
  }
}

/**
 * Shows the Python that a virtual environment was made from. A file of the workspace names it, so it has
 * to prove to be one, and only its interpreter and its own libraries are shown.
 */
function addPythonOf(shown: Shown, environment: string, isTooWide: (folder: string) => boolean) {
  const named = /^home\s*=\s*(\/.*)$/m.exec(textIfReadable(join(environment, "pyvenv.cfg")))?.[1];
  const programs = named && realPathIfVisible(named.trim());
  if (!programs || basename(programs) !== "bin" || isTooWide(dirname(programs))) return;
  const lib = join(dirname(programs), "lib");
  const versions = entriesOf(lib).map(({ name }) => name)
    .filter((name) => /^python3\.\d+t?$/.test(name) && lstat(join(lib, name, "os.py")));
  if (versions.length === 0 || !lstat(lib)?.isDirectory || shown.covers(lib)) return;
  shown.add(lib);
  for (const name of versions) shown.hide(join(lib, name, "site-packages"));
  shown.hide(join(lib, "node_modules"));
  for (const name of ["python", "python3", ...versions]) shown.add(join(named.trim(), name));
}

/** The system's folders and the toolchains, for programs in the workspace `root`. */
export function toolchains(machine: Machine, root: string, isRoot: boolean): Shown {
  const shown = new Shown();
  for (const folder of SYSTEM.split(" ")) shown.add(folder);
  for (const folder of SOURCES) if (entriesOf(folder).length) shown.hide(folder);
  if (isRoot) hideRootsOwn(shown, realPathIfVisible("/etc"));

  const home = machine.home && realPathIfVisible(machine.home);
  /** The home folder, the workspace and what holds either are never shown as a toolchain. */
  const isTooWide = (folder: string) =>
    within(root, folder) || within(folder, root) || (home !== undefined && within(folder, home));

  /** Shows a folder of programs, with as much around it as they need. */
  function addPrograms(folder: string): void {
    if (shown.covers(folder) || isTooWide(folder)) return;
    const prefix = dirname(folder);
    const has = (name: string) => lstat(join(prefix, name)) !== undefined;
    if (!/^(s?bin|shims)$/.test(basename(folder)) || isTooWide(prefix)) return shown.add(folder);
    if (has("shims") || INSTALLED.some(has)) {
      shown.add(prefix);
      for (const at of [prefix, join(prefix, "etc")]) {
        const names = entriesOf(at).map(({ name }) => name);
        names.filter((name) => isSecretName(name) || PRIVATE.test(name))
          .forEach((name) => shown.hide(join(at, name)));
      }
      return;
    }
    // Such as ~/.cargo or ~/.local, where keys and data lie beside the programs; or another project.
    shown.add(folder);
    if (has(".git")) return;
    const isShared = basename(prefix) === ".local";
    const parts = [
      "lib",
      "lib64",
      "libexec",
      "include",
      ...isShared ? [] : ["share", "boot", "conf"],
    ];
    for (const name of parts) {
      if (lstat(join(prefix, name))?.isDirectory) shown.add(join(prefix, name));
    }
  }

  const onPath = machine.path.split(":").filter((folder) => isAbsolute(folder))
    .map((folder) => resolve(folder))
    // A program can change what is in the workspace, and so could choose what its successor sees.
    .filter((folder) => !within(root, folder) && !within(root, realPathIfVisible(folder)));
  const folders = new Set(onPath.flatMap((folder) => shown.reach(folder) ?? []));
  folders.forEach(addPrograms);
  for (const folder of folders) {
    for (const { name } of entriesOf(folder).filter(({ isSymlink }) => isSymlink)) {
      const real = realPathIfVisible(`${folder}/${name}`);
      if (shown.covers(real) || within(root, real) || !(lstat(real)?.mode! & 0o111)) continue;
      if (!lstat(real)!.isFile) continue;
      shown.reach(`${folder}/${name}`);
      const packages = /^.*?\/node_modules(?=\/)/.exec(real)?.[0];
      if (packages) shown.add(packages);
      else if (basename(dirname(real)) === "bin") addPrograms(dirname(real));
      shown.add(real);
    }
    const rustup = machine.rustupHome ?? (home && join(home, ".rustup"));
    if (rustup && lstat(join(folder, "rustup"))) shown.add(rustup);
  }
  // A virtual environment's `python` is a link into one of these, which need not be on PATH.
  for (const folder of [".local/share/uv/python", ".pyenv/versions"]) {
    if (home && !within(root, join(home, folder))) shown.add(join(home, folder));
  }
  for (const name of [".venv", "venv"]) addPythonOf(shown, join(root, name), isTooWide);
  return shown;
}
