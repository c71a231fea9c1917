// Git's config files, read without git, which a machine may lack and a tool may not start.
import { dirname, join, resolve, sep } from "node:path";
// @ts-types="../base/picomatch.d.ts"
import picomatch from "picomatch/posix.js";
import { realPathIfVisible } from "../base/paths.ts";

/** What decides which files are read, and which conditional includes apply. */
export interface GitSite {
  env: Readonly<Record<string, string | undefined>>;
  /** The folder with this checkout's `HEAD`, and the one that all its worktrees share. */
  gitDir: string;
  commonDir: string;
  /** A file's text; empty when it is not there. */
  text(path: string): string;
}

/** Git's own limit. */
const MAX_INCLUDE_DEPTH = 10;

/** A comment, a `[section "subsection"]` or a `key = value`. */
const TOKEN =
  /\s*(?:[#;].*|\[([\w.-]+)(?:\s+"((?:[^"\\\n]|\\.)*)")?\]|([a-z][a-z\d-]*)[ \t]*(?:=((?:[^\n\\"#;]|\\[^]|"(?:[^"\\\n]|\\[^])*")*))?)/giy;
const ESCAPES: Record<string, string> = { "\n": "", n: "\n", t: "\t", b: "\b" };

/** The settings of one file, as `section.subsection.key`. Only a subsection keeps its case. */
function* settingsIn(text: string): Generator<[key: string, value: string]> {
  let section = "";
  for (const [, name, subsection, key, value = "true"] of text.matchAll(TOKEN)) {
    if (name) {
      section = name.toLowerCase() + (subsection ? `.${subsection.replace(/\\(.)/g, "$1")}` : "");
    } else if (key) {
      const plain = value.trim().replace(/\\([^])|"/g, (_, char = "") => ESCAPES[char] ?? char);
      yield [`${section}.${key.toLowerCase()}`, plain];
    }
  }
}

/** A path from git's config, where `~/` is the home folder. */
export function configPath({ env }: GitSite, base: string, path: string): string {
  return resolve(base, env.HOME && path.startsWith("~/") ? join(env.HOME, path.slice(2)) : path);
}

/** Where git keeps a file of the user's by the XDG rules. */
export function xdgPath({ env }: GitSite, name: string): string | undefined {
  const folder = env.XDG_CONFIG_HOME ?? (env.HOME && join(env.HOME, ".config"));
  return folder && join(folder, "git", name);
}

export function isTrue(value = ""): boolean {
  return /^(true|yes|on|-?0*[1-9]\d*)$/i.test(value);
}

/** Whether the condition of an `[includeIf]` in `file` holds. */
function holds(site: GitSite, condition: string, file: string): boolean {
  const [, kind, glob = ""] = /^(gitdir|gitdir\/i|onbranch|hasconfig:remote\.\*\.url):(.+)$/s
    .exec(condition) ?? [];
  const matches = (pattern: string, text: string) =>
    picomatch.makeRe(pattern.replace(/\/$/, "/**").replace(/[(){}|+@!]/g, "\\$&"), {
      dot: true,
      nocase: kind === "gitdir/i",
    }).test(text);
  if (!kind) return false;
  if (kind === "onbranch") {
    const [, branch] = /^ref: refs\/heads\/(.*)/.exec(site.text(join(site.gitDir, "HEAD"))) ?? [];
    return branch !== undefined && matches(glob, branch);
  }
  if (kind.startsWith("hasconfig")) {
    return settingsIn(site.text(join(site.commonDir, "config")))
      .some(([key, url]) => /^remote\..*\.url$/.test(key) && matches(glob, url));
  }
  const slashed = (path: string) => path.replaceAll(sep, "/");
  const start = glob.startsWith("~/") ? site.env.HOME : glob.startsWith("./") && dirname(file);
  const pattern = start
    ? slashed(realPathIfVisible(start)) + glob.slice(1)
    : glob.replace(/^(?!\/|\w:)/, "**/");
  return matches(pattern, slashed(site.gitDir));
}

/** The last value of each setting, over the system's, the user's and the repository's files. */
export function gitConfig(site: GitSite): Map<string, string> {
  const { env, gitDir, commonDir } = site;
  const settings = new Map<string, string>();
  const load = (file: string | false | undefined, depth = 0) => {
    if (!file || depth > MAX_INCLUDE_DEPTH) return;
    for (const [key, value] of settingsIn(site.text(file))) {
      const [, condition] = /^includeif\.(.*)\.path$/s.exec(key) ?? [];
      if (key === "include.path" || (condition && holds(site, condition, file))) {
        load(configPath(site, dirname(file), value), depth + 1);
      } else settings.set(key, value);
    }
  };
  load(!isTrue(env.GIT_CONFIG_NOSYSTEM) && (env.GIT_CONFIG_SYSTEM ?? "/etc/gitconfig"));
  load(env.GIT_CONFIG_GLOBAL ?? xdgPath(site, "config"));
  load(!env.GIT_CONFIG_GLOBAL && env.HOME && join(env.HOME, ".gitconfig"));
  load(join(commonDir, "config"));
  load(isTrue(settings.get("extensions.worktreeconfig")) && join(gitDir, "config.worktree"));
  return settings;
}
