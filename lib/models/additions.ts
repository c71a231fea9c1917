// What a run adds to the end of a message, and how the offline providers leave that out again.

/** A message's text with a note from the run itself. */
export function withNote(text: string, note: string): string {
  return `${text}\n\n[ctx: ${note}]`;
}

/** A file as a model is given it. */
export function fileBlock(path: string, text: string): string {
  return `<file path=${JSON.stringify(path)}>\n${text}\n</file>`;
}

/** A message's text without the run's notes. */
export function withoutNotes(text: string): string {
  return text.replace(/(\n\n\[ctx: .*\])+$/, "");
}

/** A run's input, given its first message. */
export function inputIn(first = ""): string {
  return withoutNotes(first.split('\n\n<file path="', 1)[0]!);
}
