/** The folders that lead to `path`, outermost first, without the root. */
export function foldersAbove(path: string): string[] {
  const folders: string[] = [];
  for (let at = path.indexOf("/"); at >= 0; at = path.indexOf("/", at + 1)) {
    folders.push(path.slice(0, at));
  }
  return folders;
}

/** Some files and folders of a source, each with all that it holds. Paths are `source_id`s. */
export class PathScope {
  readonly paths: ReadonlySet<string>;
  readonly #above: Set<string>;

  constructor(paths: Iterable<string>) {
    this.paths = new Set(paths);
    this.#above = new Set([...this.paths].flatMap(foldersAbove));
  }

  /** Whether a walk has to look at `path`: it is in the scope, or is a folder on the way there. */
  reaches(path: string): boolean {
    return this.#above.has(path) || this.paths.has(path) ||
      foldersAbove(path).some((folder) => this.paths.has(folder));
  }
}
