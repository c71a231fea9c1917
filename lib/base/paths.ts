import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";

/** An absolute path that `relative` would take as it is spelled. */
function isPlain(path: string): boolean {
  return sep === "/" && path[0] === "/" && !/\/\.{0,2}(\/|$)/.test(path);
}

/** As `relative`, which is slow, while most paths that are asked about lie plainly inside. */
export function pathFrom(folder: string, path: string): string {
  const isBelow = path[folder.length] === "/" && path.startsWith(folder) && folder && isPlain(path);
  return isBelow ? path.slice(folder.length + 1) : relative(folder, path);
}

/** Whether `path` is `folder` or lies under it, by spelling alone. Pass real paths. */
export function isInside(folder: string, path: string): boolean {
  if (path.startsWith(folder + sep) && !path.includes("..")) return true;
  if (isPlain(folder) && isPlain(path)) return `${path}/`.startsWith(`${folder}/`);
  const rest = relative(folder, path);
  return rest !== ".." && !rest.startsWith(`..${sep}`) && !isAbsolute(rest);
}

/** Whether an error says that a path, or a folder on the way to it, does not exist. */
export function isMissing(error: unknown): boolean {
  return error instanceof Deno.errors.NotFound || error instanceof Deno.errors.NotADirectory;
}

/** `name` in `folder`, in the Unicode normal form that exists there, if only another one does. */
export function spelledOnDisk(folder: string, name: string): string {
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
  return (isInside(root, path) ? pathFrom(root, path) || "." : path).replaceAll(sep, "/");
}

/**
 * The names of files and folders that usually hold credentials, in any case; `*` stands for any
 * text. Every fence uses this one list, through {@link isSecretName}.
 */
const SECRET_NAMES: readonly string[] = [
  ".env .env.* .env-* .env_* *.env .envrc .envrc.* .flaskenv .dev.vars .dev.vars.*",
  "*.tfstate *.tfstate.* *.tfvars *.tfvars.json .terraformrc credentials.tfrc.json",
  "*.pem *.key *.p8 *.p12 *.pfx *.jks *.keystore *.ppk *.kdbx *.keytab",
  "id_rsa id_dsa id_ecdsa id_ed25519 id_ecdsa_sk id_ed25519_sk",
  ".netrc _netrc .npmrc .pypirc .pgpass .my.cnf .git-credentials .htpasswd .s3cfg .boto .dockercfg",
  ".vault-token .vault_pass* .secrets secrets.toml secrets.json secrets.yml secrets.yaml",
  "credentials.json .credentials.json *_credentials.json client_secret*.json",
  "service-account*.json service_account*.json serviceaccountkey.json",
  ".ssh .aws .azure .gnupg .kube kubeconfig *.kubeconfig",
].flatMap((line) => line.split(" "));

/** A word that marks such a name as a template to copy, as in `.env.example` or `sample.env`. */
const TEMPLATE = /(^|[._-])(example|sample|template|tmpl|tpl|dist)(\.(env|json|tfvars))?$/;
/** What makes one code or prose about such a file, as in `.env.d.ts`. */
const SOURCE = /\.(d\.ts|md)$/;
/** A key stays a key whatever else its name says: `example.com.key` is no template. */
const KEY = /\.(pem|key|p8|p12|pfx|jks|keystore|ppk|kdbx|keytab|tfstate)$/;
/** What an editor or a person adds to the name of a copy. */
const COPY = /(~|\.(bak|backup|old|orig|save|sw[op]))$/;

/** Trying `*.pem` from a name's start is several times slower than looking at its end. */
let secretName: [whole: RegExp, end: RegExp] | undefined;

function secretPatterns(): [whole: RegExp, end: RegExp] {
  const anyOf = (names: string[]) => names.join("|").replaceAll(".", "\\.").replaceAll("*", ".*");
  const { whole = [], end = [] } = Object.groupBy(
    SECRET_NAMES,
    (name) => name.lastIndexOf("*") === 0 ? "end" : "whole",
  );
  const ends = end.map((name) => name.slice(1));
  return [new RegExp(`^(${anyOf(whole)})$`, "s"), new RegExp(`(${anyOf(ends)})$`)];
}

/** Whether a file or folder name is one that usually holds credentials, or a copy of one. */
export function isSecretName(name: string): boolean {
  const [whole, end] = secretName ??= secretPatterns();
  // Patterns that ignore case take a millisecond longer to compile.
  const plain = name.toLowerCase().replace(COPY, "");
  return (whole.test(plain) || end.test(plain)) &&
    (KEY.test(plain) || !TEMPLATE.test(plain) && !SOURCE.test(plain));
}
