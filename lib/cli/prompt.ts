import { abortable, sleep } from "../base/async.ts";
import { note, notePart, type Text } from "./terminal.ts";

/** Whether a person can be asked: stdin and stderr are both a terminal. */
export function canAsk(): boolean {
  return Deno.stdin.isTerminal() && Deno.stderr.isTerminal();
}

/** A read cannot be cancelled, so one that an abandoned question left behind serves the next. */
let reading: Promise<string | undefined> | undefined;

async function readLine(): Promise<string | undefined> {
  const buffer = new Uint8Array(4096);
  try {
    const length = await Deno.stdin.read(buffer);
    return length === null
      ? undefined
      : new TextDecoder().decode(buffer.subarray(0, length)).trim();
  } finally {
    reading = undefined;
  }
}

let askedBefore = false;

/** Drops the lines that are already typed, so that a doubled "y" cannot answer the next question. */
async function dropTypeAhead(signal?: AbortSignal): Promise<void> {
  while (typeof await Promise.race([reading ??= readLine(), sleep(50, signal)]) === "string");
}

let keyboardOwner: typeof ask | undefined;

/** Sends every question to `asker`, which reads the keyboard itself, for as long as it is held. */
export function askThrough(asker: typeof ask): Disposable {
  keyboardOwner = asker;
  return { [Symbol.dispose]: () => void (keyboardOwner = undefined) };
}

/** Asks on the terminal. Gives undefined at the end of input. */
export async function ask(question: Text, signal?: AbortSignal): Promise<string | undefined> {
  if (keyboardOwner) return await keyboardOwner(question, signal);
  if (askedBefore) await dropTypeAhead(signal);
  askedBefore = true;
  notePart(question, " ");
  let answer: string | undefined;
  try {
    return answer = await abortable(reading ??= readLine(), signal);
  } finally {
    if (answer === undefined) note();
  }
}

/** Asks a question whose answer is no unless the person types yes. */
export async function confirm(question: string, signal?: AbortSignal): Promise<boolean> {
  return /^y(es)?$/i.test(await ask(`${question} [y/N]`, signal) ?? "");
}
