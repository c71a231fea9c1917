import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";

/** Whether `path` is `folder` or lies under it, by spelling alone. Pass real paths. */
export function isInside(folder: string, path: string): boolean {
  const rest = relative(folder, path);
  return rest !== ".." && !rest.startsWith(`..${sep}`) && !isAbsolute(rest);
}

/** Whether an error says that a path, or a folder on the way to it, does not exist. */
export function isMissing(error: unknown): boolean {
  return error instanceof Deno.errors.NotFound || error instanceof Deno.errors.NotADirectory;
}

/** `name` in `folder`, in the Unicode normal form that exists there, if only another one does. */
function spelledOnDisk(folder: string, name: string): string {
  const paths = [...new Set([name, name.normalize("NFC"), name.normalize("NFD")])]
    .map((form) => join(folder, form));
  const exists = (path: string) => {
    try {
      return Boolean(Deno.lstatSync(path));
    } catch {
      return false;
    }
  };
  return paths.length > 1 && paths.find(exists) || paths[0]!;
}

/**
 * The path with every symlink resolved, also when its tail does not exist yet. A dangling link
 * resolves to its target, which is where a write through it would land. A name is found in
 * either Unicode normal form.
 */
export function realPath(path: string): string {
  try {
    return Deno.realPathSync(path);
  } catch (error) {
    if (!isMissing(error) || dirname(path) === path) throw error;
  }
  const candidate = spelledOnDisk(realPath(dirname(path)), basename(path));
  let target: string;
  try {
    target = Deno.readLinkSync(candidate);
  } catch {
    return candidate;
  }
  return realPath(resolve(dirname(candidate), target));
}

/** {@link realPath}, or the path as given when this process may not, or cannot, look at it. */
export function realPathIfVisible(path: string): string {
  try {
    return realPath(path);
  } catch {
    return path;
  }
}

/** `path` relative to `root` with forward slashes, or the whole path when it lies outside. */
export function portablePath(root: string, path: string): string {
  return (isInside(root, path) ? relative(root, path) || "." : path).replaceAll(sep, "/");
}

const SECRET_FILE =
  /^(\.env.*|.*\.(pem|key|p12|pfx|jks|keystore|ppk)|id_(rsa|dsa|ecdsa|ed25519)(_sk)?|\.netrc|\.npmrc|\.pypirc|\.pgpass|\.git-credentials|\.ssh|\.aws|\.gnupg)$/i;

/** Whether a file or folder name is one that usually holds credentials. */
export function isSecretName(name: string): boolean {
  return SECRET_FILE.test(name);
}
