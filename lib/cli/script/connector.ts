import { count, oneLine } from "../../base/text.ts";
import { tryConnector } from "../../host/scripts.ts";
import type { Handler } from "../command.ts";
import { print, printJson, printTable } from "../terminal.ts";
import { noteLog } from "./log.ts";

const SHOWN = 20;

export const test: Handler = async (call) => {
  const script = { file: call.args[0]!, source: call.text("source") };
  const items = await tryConnector(call.host, script, noteLog);
  if (call.json) return printJson({ items });
  const rows = items.slice(0, SHOWN).map((
    { source_id, title = "", body },
  ) => [oneLine(source_id, 40), oneLine(title, 30), oneLine(body, 50)]);
  if (rows.length) printTable(["SOURCE ID", "TITLE", "BODY"], rows);
  const more = items.length > SHOWN ? "; --json prints them all" : "";
  print(`${count(items.length, "item")}${more}. Nothing was indexed.`);
};
