// The host APIs, as the VM's thread sees them. Each call blocks.
import { isWithheld } from "../../base/env.ts";
import { CtxError } from "../../base/errors.ts";
import { headBytes } from "../../base/text.ts";
import { ANY } from "../../sandbox/grants.ts";
import type { HttpRequest } from "../../sandbox/http.ts";
import type { ContextRequest, LogLevel, ScriptJob } from "../job.ts";
import type { Answer, Mailbox } from "../mailbox.ts";
import { Halt, type Surroundings } from "../vm/evaluate.ts";
import { fault, type HostFunction, type Value } from "../vm/stack.ts";
import { DATA_APIS } from "./data.ts";
import { type Entry, fsApi } from "./fs.ts";
import { httpApi } from "./http.ts";

/** What the VM's thread posts while a script runs. All but `log` are answered in the mailbox. */
export type Outgoing =
  | { type: "http"; request: HttpRequest }
  | { type: "context"; request: ContextRequest }
  | { type: "fence"; entries: Entry[] }
  | { type: "log"; level: LogLevel; message: string };

const MAX_LOG_LINES = 1000;
const MAX_LOG_BYTES = 16_384;

/** Gives a job the APIs that it lists. The others are absent. */
export function surroundingsOf(
  job: ScriptJob,
  mailbox: Mailbox,
  post: (message: Outgoing) => void,
): Surroundings {
  const { access } = job;
  const checkpoint = () => {
    if (mailbox.isStopped) throw new Halt();
  };
  const ask = (message: Outgoing): Answer => {
    checkpoint();
    if (job.rehearsal && message.type !== "fence") throw new Halt();
    post(message);
    const answer = mailbox.take();
    if (!answer) throw new Halt();
    if (answer.error !== undefined) throw fault(answer.error);
    return answer;
  };
  const contextCall = (method: ContextRequest["method"]): HostFunction => (args) => {
    let given;
    try {
      given = [args.json(1), args.json(2)];
    } catch (error) {
      if (!(error instanceof CtxError)) throw error;
      // `context:search()` passes the context itself, with its functions.
      throw fault(
        `context.${method} takes plain data, and a dot rather than a colon: ${error.message}`,
      );
    }
    return ask({ type: "context", request: { method, args: given } }).value;
  };

  let lines = 0;
  const log: Surroundings["log"] = (level, text) => {
    if (++lines > MAX_LOG_LINES + 1) return;
    const message = lines > MAX_LOG_LINES ? "(no more lines are shown)" : text;
    post({ type: "log", level, message: headBytes(message, MAX_LOG_BYTES) });
  };

  const all: Record<string, Value> = {
    ...DATA_APIS,
    fs: fsApi({
      folder: job.script.folder,
      judge: (entries) => ask({ type: "fence", entries }).value as (string | null)[],
      warn: (text) => log("warn", text),
    }),
    http: httpApi(access, (request) => ask({ type: "http", request })),
    env: {
      get(args) {
        const name = args.text(1);
        if (!access.env.includes(ANY) && !access.env.includes(name)) {
          throw fault(`the script may not read the variable ${name}: ${access.remedy}`);
        }
        return /^[^=\0]+$/.test(name) && !isWithheld(name) ? Deno.env.get(name) : undefined;
      },
    },
    sleep(args) {
      mailbox.pause(args.number(1) * 1000);
      return void checkpoint();
    },
  };
  return {
    apis: Object.fromEntries(access.apis.map((name) => [name, all[name]])),
    context: access.apis.includes("context")
      ? { search: contextCall("search"), get: contextCall("get"), sources: contextCall("sources") }
      : {},
    checkpoint,
    log,
  };
}
