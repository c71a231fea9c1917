// @ts-check
// All that a run changed, as one review.
import { h } from "preact";
import { useMemo, useState } from "preact/hooks";
import { counts, DiffLines, EAGER_LINES, LINE_HEIGHT } from "./diff.js";
import { el } from "./dom.js";
import { counted } from "./format.js";
import { filesOf } from "./parse_diff.js";
import { CheckPanel, fileLink, warnings } from "./review_notes.js";
import { hereLink, usePlace } from "./route.js";
import { usePart } from "./source.js";
import { blank, failure, useKeys } from "./widgets.js";

/** @typedef {import("../../lib/server/console/shapes.ts").Review} Review */
/** @typedef {import("../../lib/server/console/shapes.ts").RunView["status"]} RunStatus */
/** @typedef {ReturnType<typeof parsed>} File */
/** What only the console has. @typedef {Pick<typeof import("./apply.js"), "useMoves" | "ApplyBar">} Moving */
/** `story` is the run's input and answer. @typedef {{live: boolean, status: RunStatus, moving?: Moving, story: import("./dom.js").Children}} ChangesProps */

const MAX_STEP_LINKS = 6;

/** @param {Review["files"][number]} file */
function parsed(file) {
  const parts = filesOf(file.patch);
  const sum = (/** @type {"added" | "removed"} */ key) =>
    parts.reduce((sum, part) => sum + part[key], 0);
  const [added, removed] = [sum("added"), sum("removed")];
  const isBinary = file.added === null && added + removed === 0;
  const folder = file.path.slice(0, file.path.lastIndexOf("/") + 1);
  return { ...file, folder, added, removed, isBinary, lines: parts.flatMap(({ lines }) => lines) };
}

/** @param {File} file */
function size(file) {
  return file.isBinary ? el("span.counts.muted", null, "binary") : counts(file);
}

/** @param {File} file */
function letter({ change }) {
  const tone = change === "added" ? "good" : change === "deleted" ? "bad" : "muted";
  return el("abbr.letter", { class: tone, title: change }, change[0]?.toUpperCase());
}

/** @param {{files: File[]}} props */
function FileList({ files }) {
  return useMemo(() => {
    const entries = [...Map.groupBy(files, ({ folder }) => folder)].map(([folder, own]) => [
      folder && el("p.muted", { title: folder }, folder),
      own.map((file) =>
        fileLink(
          file.path,
          letter(file),
          el("span.name", null, file.path.slice(folder.length)),
          file.runs_later && el("span.warn", { title: "It will run later" }, "▲"),
          size(file),
        )
      ),
    ]);
    return el("nav.files.panel", { "aria-label": "Changed files" }, entries);
  }, [files]);
}

/**
 * @param {{file: File, isEager: boolean, note?: import("./apply.js").FileNote, isLeftOut: boolean,
 *   toggle?(path: string): void}} props
 */
function FileCard({ file, isEager, note, isLeftOut, toggle }) {
  const { path, steps, lines, runs_later } = file;
  const [isOpen, setOpen] = useState(true);
  return useMemo(() => {
    const makers = steps.slice(-MAX_STEP_LINKS).map(({ id, title }, at) => [
      at > 0 && ", ",
      el("a", { href: hereLink({ step: id }) }, title),
    ]);
    return el(
      "section.diff.file",
      {
        "data-place": path,
        tabIndex: -1,
        "aria-label": path,
        class: isLeftOut && "left-out",
        style: { "--lines": `${isOpen ? lines.length * LINE_HEIGHT : 0}px` },
      },
      el(
        "header",
        null,
        el(
          "button.quiet.fold",
          {
            type: "button",
            "aria-label": `Diff of ${path}`,
            "aria-expanded": isOpen,
            onClick: () => setOpen(!isOpen),
          },
        ),
        letter(file),
        el("code", null, path),
        el(
          "span.makers.muted",
          null,
          steps.length > MAX_STEP_LINKS && `${steps.length - MAX_STEP_LINKS} earlier steps, `,
          steps.length ? makers : "by an earlier run",
        ),
        size(file),
        note?.canMove && toggle && el(
          "label",
          null,
          el("input", { type: "checkbox", checked: !isLeftOut, onChange: () => toggle(path) }),
          "Include",
        ),
      ),
      runs_later && el("p.remark.warn", null, `Runs later, outside any sandbox: ${runs_later}`),
      note?.text && el("p.remark", { class: note.tone }, note.text),
      isOpen && el(".lines", null, h(DiffLines, { lines, isEager })),
      isOpen && (file.isBinary || lines.length === 0) &&
        el("p.remark.muted", null, file.isBinary ? "A binary file." : "An empty file."),
    );
  }, [file, isOpen, isLeftOut, note?.text, note?.canMove]);
}

/** Moves the focus to the next file below the top of the window, or to the one before. @param {number} step */
function goToFile(step) {
  const cards = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".file")]);
  const at = cards.findIndex((card) => card.contains(document.activeElement));
  const first = cards.findIndex((card) => card.getBoundingClientRect().bottom > 60);
  const next = cards[at < 0 ? first : at + step];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView();
}

/** @param {ChangesProps & {review: Review, newer?: () => void}} props */
function Reviewed({ review, live, status, moving, story, newer }) {
  const files = useMemo(
    () =>
      review.files.map(parsed).sort((a, b) =>
        a.folder < b.folder ? -1 : Number(a.folder > b.folder)
      ),
    [review.fingerprint],
  );
  const [leftOut, setLeftOut] = useState(/** @type {ReadonlySet<string>} */ (new Set()));
  const toggle = (/** @type {string} */ path) =>
    setLeftOut((paths) => paths.symmetricDifference(new Set([path])));
  // `moving` is there for the page's whole life, or never.
  const moves = moving?.useMoves(review, !live && !newer);
  usePlace(true);
  useKeys({ j: () => goToFile(1), k: () => goToFile(-1) });

  const total = (/** @type {(file: File) => number} */ of) =>
    files.reduce((sum, file) => sum + of(file), 0);
  const isEager = total(({ lines }) => lines.length) <= EAGER_LINES;
  const summary = el(
    "h2",
    null,
    `${counted(files.length, "file")} changed `,
    counts({ added: total(({ added }) => added), removed: total(({ removed }) => removed) }),
  );
  const state = () =>
    newer
      ? [
        el("p.warn", { role: "status" }, "The run has made other changes since."),
        el("button", { type: "button", onClick: newer }, "Show them"),
      ]
      : live
      ? el("p.muted", null, "The run is still at work.")
      : moving && moves && h(moving.ApplyBar, { review, status, moves, leftOut, setLeftOut });
  return [
    el(".review-bar.panel", null, summary, state()),
    warnings(review),
    el(".halves.even", null, story, h(CheckPanel, { check: review.check })),
    el(
      ".review",
      null,
      h(FileList, { files }),
      el(
        ".stack",
        { class: !isEager && "large" },
        files.map((file) => {
          const note = moves?.notes.get(file.path);
          const isLeftOut = leftOut.has(file.path);
          return h(FileCard, { key: file.path, file, isEager, note, isLeftOut, toggle });
        }),
      ),
    ),
  ];
}

/** @param {ChangesProps} props */
export function Changes(props) {
  /** @type {import("./source.js").Loaded<Review>} */
  const { data: latest, error } = usePart("changes", 1000);
  // A diff never changes under its reader, who might then apply what they have not read.
  const [held, hold] = useState(latest);
  const isCurrent = !held?.files.length || held.fingerprint === latest?.fingerprint;
  if (isCurrent && held !== latest) hold(latest);
  const review = isCurrent ? latest : held;
  if (!review) return failure(error);
  if (review.files.length === 0) {
    return [
      warnings(review),
      blank(props.live ? "No change so far" : "No change to a file was recorded"),
    ];
  }
  const newer = isCurrent ? undefined : () => hold(latest);
  return [
    failure(error),
    h(Reviewed, { ...props, key: review.fingerprint, review, newer }),
  ];
}
