// Follows a page of the docs as its reader would. CONTRIBUTING.md has the conventions.
import assert from "node:assert/strict";
import { delimiter, dirname, join } from "node:path";
import { CTX_BIN, ROOT } from "../support/project.ts";

/** The fenced blocks of a page, each `{language, text}`. */
export function blocksOf(page) {
  return [...Deno.readTextFileSync(join(ROOT, page)).matchAll(/^```(\w*)\n(.*?)^```$/gms)]
    .map(([, language, text]) => ({ language, text }));
}

/** A block's commands: one a line, but for here-documents. */
export const commandsOf = ({ text }) => text.match(/^.*<<'(\w+)'\n[^]*?^\1$|^.+$/gm);

/** Whether a command works on the checkout, and so rebuilds the program that other tests run. */
export const isTask = (command) => /\bdeno(@[\d.]+)? task /.test(command);

/** Puts the program under test on the PATH of the project `p`, as `ctx`. */
export function putOnPath(p) {
  const folder = join(p.base, "bin");
  Deno.mkdirSync(folder);
  Deno.symlinkSync(CTX_BIN, join(folder, "ctx"));
  p.env.PATH = folder + delimiter + p.env.PATH;
}

/** Appends a block that starts with `# PATH` to that file. Gives whether it was such a block. */
export function saveBlock(p, { language, text }) {
  const path = language === "toml" && /^# (\.ctx\/\S+)\n/.exec(text)?.[1];
  if (!path) return false;
  Deno.mkdirSync(dirname(p.path(path)), { recursive: true });
  Deno.writeTextFileSync(p.path(path), `\n${text}`, { append: true });
  return true;
}

/** Runs the page's commands in the project `p`, less those that `skip` picks, and gives them. */
export async function follow(p, page, skip = () => false, inExample = false) {
  const ran = [];
  let printed = "";
  for (const block of blocksOf(page)) {
    if (block.language === "text") {
      for (const line of block.text.trimEnd().split("\n")) {
        assert.ok(printed.includes(line), `${page} shows "${line}", but ctx printed:\n${printed}`);
      }
    }
    if (saveBlock(p, block) || block.language !== "sh") continue;
    printed = "";
    // A block that enters an example is for a test of its own.
    if (block.text.startsWith("cd examples/") !== inExample) continue;
    for (let command of commandsOf(block).filter((command) => !skip(command))) {
      if (/ RUN\b/.test(command)) {
        const history = await p.json(["agent", "history"]);
        command = command.replace(/ RUN\b/, ` ${(history.runs ?? history)[0].id.slice(0, 8)}`);
      }
      const code = Number(/# exits (\d+)$/.exec(command)?.[1] ?? 0);
      const { stdout, stderr } = await p.ok(["-ec", command], { bin: "sh", code });
      printed += stdout + stderr;
      ran.push(command);
    }
  }
  return ran;
}
