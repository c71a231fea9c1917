import { RUN_STATUSES } from "../../core/state.ts";
import { type Command, EVERYTHING, type Flag } from "../command.ts";

export const DRIVE_FLAGS: Record<string, Flag> = {
  "approve": {
    value: "NAME",
    repeatable: true,
    help: "Approve calls of this tool or capability; it grants nothing that the agent lacks",
  },
  "approvals": {
    value: "MODE",
    choices: ["prompt", "pause", "wait", "deny"],
    help: "What happens at an approval; prompt on a terminal, else pause",
  },
  "non-interactive": { help: "Never ask; the same as --approvals deny" },
  "events": { help: "Print each event as a line of JSON" },
  "no-sync": { help: "Do not refresh the filesystem sources first" },
};

export const RESTART_MCP: Flag = {
  help: "Assert that the run's MCP servers keep no state, and start them again",
};

const FILTER_FLAGS: Record<string, Flag> = {
  agent: { value: "NAME", help: "Only this agent" },
  model: { value: "ALIAS", help: "Only this model" },
  since: { value: "WHEN", help: "Only from this date (UTC) or age on, such as 2027-01-31 or 7d" },
  until: { value: "WHEN", help: "Only before this date or age" },
};

const RUN_FLAGS: Record<string, Flag> = {
  "model": { value: "ALIAS", help: "Use this model in place of the agent's own" },
  "staged": { help: "Work on a private copy, with no prompt for changes to it; apply them later" },
  ...DRIVE_FLAGS,
  "attach": {
    value: "FILE",
    repeatable: true,
    help: "Send an image, or the text of a text, PDF or Office file, with the input",
  },
  "run-key": {
    value: "KEY",
    help: "Make a retry harmless: the same key, agent and input give the one run",
  },
};

const { "run-key": _runKey, events: _events, ...TURN_FLAGS } = RUN_FLAGS;

const reason = { value: "TEXT", help: "Why, for the record and for the model" };

/** Reading a journal writes its -shm file. */
const JOURNAL = ["write"] as const;
/** The operator's name, and the secrets to hide in what they write, come from the environment. */
const DECISION = ["write", "env"] as const;
/** A shell looks for what is left of an interrupted call's program. */
const PROGRAMS = ["run"] as const;

export const RUN_COMMANDS: Command[] = [
  {
    name: "agent run",
    args: "NAME INPUT",
    summary: "Run an agent; an INPUT of - is read from stdin",
    flags: RUN_FLAGS,
    needs: EVERYTHING,
    load: async () => (await import("./drive.ts")).run,
  },
  {
    name: "agent continue",
    args: "RUN INPUT",
    summary: "Start a run that goes on from another's conversation",
    flags: {
      from: { value: "SEQUENCE", min: 1, help: "Fork: go on from this event rather than the end" },
      ...RUN_FLAGS,
    },
    needs: EVERYTHING,
    load: async () => (await import("./drive.ts")).followUp,
  },
  {
    name: "agent chat",
    args: "NAME",
    summary: "Talk with an agent; each turn is a run",
    flags: {
      continue: { value: "RUN", help: "Go on from this run; `last` is the agent's latest" },
      ...TURN_FLAGS,
    },
    needs: EVERYTHING,
    load: async () => (await import("../chat/chat.ts")).chat,
  },
  {
    name: "agent resume",
    args: "RUN",
    summary: "Go on with a paused or interrupted run",
    flags: {
      ...DRIVE_FLAGS,
      "restart-mcp": RESTART_MCP,
    },
    needs: EVERYTHING,
    load: async () => (await import("./drive.ts")).resume,
  },
  {
    name: "agent history",
    summary: "List the latest runs",
    flags: {
      ...FILTER_FLAGS,
      status: { value: "STATUS", choices: RUN_STATUSES, help: "Only runs that stand there" },
      search: { value: "TEXT", help: "Only runs with this in the input or answer, in any case" },
      batch: { value: "ID", help: "Only the runs of this batch" },
      limit: { value: "N", min: 1, help: "The most runs to list; 20 by default" },
      after: { value: "RUN", help: "The next page: go on below this run" },
    },
    needs: JOURNAL,
    load: async () => (await import("./history.ts")).history,
  },
  {
    name: "agent usage",
    summary: "Sum the turns, tokens and cost of runs",
    flags: {
      by: { value: "GROUP", choices: ["agent", "model", "day"], help: "agent by default" },
      ...FILTER_FLAGS,
    },
    needs: JOURNAL,
    load: async () => (await import("./usage.ts")).usage,
  },
  {
    name: "agent inspect",
    args: "RUN",
    summary: "Show what a run did, as a timeline",
    flags: {
      "after-sequence": { value: "N", min: 0, help: "Only the events after this one" },
      "limit": { value: "N", min: 1, help: "The most events to show" },
      "artifact": { value: "ID", min: 1, help: "Print this long output in full instead" },
    },
    needs: [...JOURNAL, ...PROGRAMS],
    load: async () => (await import("./history.ts")).inspect,
  },
  {
    name: "agent trace",
    args: "RUN",
    summary: "Send a run's spans to an OpenTelemetry collector, over OTLP on HTTP",
    flags: {
      endpoint: { value: "URL", help: "The collector; by default OTEL_EXPORTER_OTLP_ENDPOINT" },
      content: { help: "Send inputs, answers, arguments and results too" },
    },
    needs: [...JOURNAL, "net", "env"],
    load: async () => (await import("./trace.ts")).trace,
  },
  {
    name: "agent approvals",
    summary: "List the calls that wait for a decision",
    needs: JOURNAL,
    load: async () => (await import("./decide.ts")).approvals,
  },
  {
    name: "agent approve",
    args: "RUN [CALL]",
    summary: "Approve the call that a run waits on",
    flags: {
      reason: { ...reason, help: "Why, for the record" },
      always: {
        value: "SCOPE",
        choices: ["tool", "call"],
        help: "For the rest of the run, also approve this tool, or exactly this call",
      },
    },
    needs: DECISION,
    load: async () => (await import("./decide.ts")).approve,
  },
  {
    name: "agent deny",
    args: "RUN [CALL]",
    summary: "Deny the call that a run waits on",
    flags: { reason },
    needs: DECISION,
    load: async () => (await import("./decide.ts")).deny,
  },
  {
    name: "agent reconcile",
    args: "RUN CALL",
    summary: "Say whether an interrupted call had its effect",
    flags: {
      outcome: {
        value: "OUTCOME",
        choices: ["done", "not-done"],
        required: true,
        help: "With not-done, the call runs again on resume",
      },
      note: { value: "TEXT", help: "What you found, for the record" },
    },
    needs: [...DECISION, ...PROGRAMS],
    load: async () => (await import("./decide.ts")).reconcile,
  },
  {
    name: "agent cancel",
    args: "RUN",
    summary: "End a run for good, live or not",
    needs: DECISION,
    load: async () => (await import("./decide.ts")).cancel,
  },
];
