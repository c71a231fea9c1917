// @ts-check
// Unified diffs, as tools and git write them.

/** @typedef {{kind: string, line: string, before?: number, after?: number}} Line */
/**
 * @typedef {object} FileLines
 * @property {string} path
 * @property {string} change `added`, `deleted`, `moved` or `modified`.
 * @property {Line[]} lines Without the headings that say nothing but the above.
 * @property {number} added
 * @property {number} removed
 * @property {boolean} [isPartial] The diff was cut, and does not say what its counts were.
 */

const IDLE_HEADING =
  /^(diff --git |index |--- |\+\+\+ |new file mode 100644$|deleted file|rename to )/;

/** Numbers the lines. Within a hunk, `--- x` is a removed line and no heading. @param {string} text */
export function parseDiff(text) {
  let [before, after, left] = [0, 0, 0];
  return text.replace(/\n$/, "").split("\n").map(/** @returns {Line} */ (line) => {
    const hunk = line[0] === "@" && /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))?/.exec(line);
    if (hunk) {
      [before, after] = [Number(hunk[1]), Number(hunk[3])];
      left = Number(hunk[2] ?? 1) + Number(hunk[4] ?? 1);
    }
    if (hunk || line[0] === "\\") return { kind: "hunk", line };
    if (line.startsWith("[cut")) return (left = 0, { kind: "cut", line });
    if (line.startsWith("diff --git ")) left = 0;
    if (left <= 0) return { kind: "head", line };
    left -= line[0] === " " ? 2 : 1;
    if (line[0] === "+") return { kind: "add", line, after: after++ };
    if (line[0] === "-") return { kind: "remove", line, before: before++ };
    return { kind: "same", line, before: before++, after: after++ };
  });
}

/** The files of a diff, with their true counts even where it was cut. @param {string} text */
export function filesOf(text) {
  /** @type {FileLines[]} */
  const files = [];
  let isNamed = false;
  for (const entry of parseDiff(text)) {
    const { kind, line } = entry;
    let file = files.at(-1);
    const opens = line.startsWith("diff --git ");
    if (!file || opens || (kind === "head" && isNamed && line.startsWith("--- "))) {
      // A file that is moved, empty or binary has only this line to name it.
      const path = opens ? line.slice("diff --git ".length).replace(/^a\/(.*) b\/\1$/s, "$1") : "";
      files.push(file = { path, change: "modified", lines: [], added: 0, removed: 0 });
      isNamed = false;
    }
    const [, sign, name] = kind === "head" && /^(---|\+\+\+) (.*?)\t?$/s.exec(line) || [];
    if (name === "/dev/null") file.change = sign === "---" ? "added" : "deleted";
    else if (name) file.path = name.replace(/^[ab]\//, "");
    if (kind === "head" && line.startsWith("new file")) file.change = "added";
    if (kind === "head" && line.startsWith("deleted file")) file.change = "deleted";
    if (kind === "head" && line.startsWith("rename to ")) {
      [file.path, file.change] = [line.slice("rename to ".length), "moved"];
    }
    isNamed ||= sign === "+++";
    if (kind === "add") file.added++;
    if (kind === "remove") file.removed++;
    if (kind === "cut") {
      const [, added, removed] = /\+(\d+) -(\d+) in all/.exec(line) ?? [];
      if (added) [file.added, file.removed] = [Number(added), Number(removed)];
      else file.isPartial = true;
    }
    if (kind !== "head" || (line && !IDLE_HEADING.test(line))) file.lines.push(entry);
  }
  return files;
}

/** For each line, the one that it replaces or is replaced by, where as many go as come. @param {Line[]} lines */
export function counterparts(lines) {
  /** @type {Map<Line, string>} */
  const pairs = new Map();
  const past = (/** @type {number} */ at, /** @type {string} */ kind) => {
    while (lines[at]?.kind === kind) at++;
    return at;
  };
  for (let at = 0; at < lines.length; at++) {
    const middle = past(at, "remove");
    const end = past(middle, "add");
    if (end - middle === middle - at) {
      lines.slice(at, middle).forEach((gone, index) => {
        const made = /** @type {Line} */ (lines[middle + index]);
        pairs.set(gone, made.line).set(made, gone.line);
      });
    }
    at = Math.max(at, end - 1);
  }
  return pairs;
}
