// The POSIX build, because paths here always have forward slashes.
// @ts-types="../../base/picomatch.d.ts"
import picomatch from "picomatch/posix.js";
import { isSecretName } from "../../base/paths.ts";

/** The globs of a source. */
export interface Globs {
  include_globs?: readonly string[];
  exclude_globs: readonly string[];
}

const NEVER = /^\.(git|ctx|ctx-edit\.tmp.*|rlm-mcp)$/i;
const THIRD_PARTY =
  /^(node_modules|bower_components|__pycache__|\.(hg|svn|venv|tox|next|nuxt|gradle|terraform|cache|yarn|\w+_cache))$/;
const BUILD_OUTPUT = /^(dist|build|out|target|coverage|vendor|venv)$/;
const GENERATED =
  /(\.lock|-lock\.(json|yaml)|^npm-shrinkwrap\.json|^go\.sum|[.-]min\.(m?js|css)|\.(m?js|css)\.map|^\.DS_Store|^~\$.*\.(docx|pptx|xlsx))$/;
const NOT_TEXT =
  /\.(png|jpe?g|gif|webp|avif|ico|bmp|tiff?|svg|mp[34]|mov|webm|wav|ogg|woff2?|[ot]tf|eot|zip|t?gz|bz2|xz|zst|7z|tar|jar|class|pyc|[oa]|so|dylib|dll|exe|wasm|bin|sqlite3?|db)$/i;

function matcher(globs: readonly string[]): (path: string) => boolean {
  if (globs.length === 0) return () => false;
  // As in .gitignore: `*.md` matches at any depth, and `docs/` means all that is in that folder.
  const patterns = globs.map((glob) =>
    (glob.includes("/") ? glob : `**/${glob}`).replace(/\/$/, "/**").replace(/^\.?\//, "")
  );
  const expressions = patterns.map((pattern) =>
    picomatch.makeRe(pattern.normalize(), { dot: true })
  );
  return (given) => {
    // A name from macOS may be in another Unicode normal form than the glob that was typed.
    const path = given.normalize();
    return expressions.some((expression) => expression.test(path));
  };
}

/** Which of a source's paths (relative, with forward slashes) are indexed. */
export class Selection {
  readonly #included: ((path: string) => boolean) | undefined;
  readonly #excluded: (path: string) => boolean;
  readonly #segments: string[];
  readonly #namedSecret: (name: string) => boolean;
  readonly #isPackage: (folder: string) => boolean;

  /** `isPackage` tells whether a folder below the root is one that a build writes its output in. */
  constructor(globs: Globs, isPackage: (folder: string) => boolean = () => false) {
    const { include, negated = [] } = Object.groupBy(
      globs.include_globs ?? [],
      (glob) => glob.startsWith("!") ? "negated" : "include",
    );
    this.#included = include && matcher(include);
    this.#excluded = matcher([...globs.exclude_globs, ...negated.map((glob) => glob.slice(1))]);
    this.#segments = include?.flatMap((glob) => glob.split("/")) ?? [];
    this.#namedSecret = matcher(this.#segments.filter(isSecretName));
    this.#isPackage = isPackage;
  }

  /** Whether an include glob spells out this file or folder name. */
  names(name: string): boolean {
    return this.#segments.includes(name);
  }

  /** Whether a name is kept out wherever it stands: ctx's and git's own, and credentials. */
  forbids(name: string): boolean {
    return NEVER.test(name) || (isSecretName(name) && !this.#namedSecret(name));
  }

  /** Whether to leave out an entry of a folder that is itself selected. */
  skips(path: string, isDirectory: boolean): boolean {
    const slash = path.lastIndexOf("/");
    const name = path.slice(slash + 1);
    if (this.forbids(name) || this.#excluded(path)) return true;
    if (!isDirectory) {
      return this.#included ? !this.#included(path) : GENERATED.test(name) || NOT_TEXT.test(name);
    }
    if (this.names(name)) return false;
    // Elsewhere, as in docs/build/, such a name is more likely a topic.
    return THIRD_PARTY.test(name) ||
      (BUILD_OUTPUT.test(name) &&
        (slash < 0
          ? !this.#included || this.#isPackage("")
          : this.#isPackage(path.slice(0, slash))));
  }

  /** Whether a file is selected, for sources that list paths rather than walk folders. */
  has(path: string): boolean {
    for (let at = path.indexOf("/"); at >= 0; at = path.indexOf("/", at + 1)) {
      if (this.skips(path.slice(0, at), true)) return false;
    }
    return !this.skips(path, false);
  }
}

/** The files that mark a folder as a package. */
export const MANIFESTS: readonly string[] = [
  "package.json",
  "deno.json",
  "Cargo.toml",
  "go.mod",
  "pyproject.toml",
  "pom.xml",
  "build.gradle",
  "composer.json",
];
