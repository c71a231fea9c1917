import { agentProject } from "../support/agents.ts";

export const jsonl = (cases) => cases.map((each) => `${JSON.stringify(each)}\n`).join("");

/** Cases whose ids and inputs are `case 1`, `case 2` and so on. */
export const numbered = (length) =>
  Array.from({ length }, (_, at) => ({ id: `case ${at + 1}`, input: `case ${at + 1}` }));

/** What a request to the Chat Completions mock asks, and how many turns it has had. */
export const inputOf = ({ messages }) => messages.find(({ role }) => role === "user").content;
export const turnsOf = ({ messages }) => messages.filter(({ role }) => role === "assistant").length;

export const on = (mock, more) => ({
  provider: "openai-chat",
  model: "m",
  base_url: mock.url,
  ...more,
});

/** An {@link agentProject} whose `batch` runs its first agent over `cases.jsonl`. */
export function batchProject(agents, cases, options = {}) {
  const files = { "cases.jsonl": jsonl(cases), "a.txt": "port 4711\n", ...options.files };
  const p = agentProject(agents, { ...options, files });
  const command = ["agent", "batch", Object.keys(agents)[0], "cases.jsonl"];
  return Object.assign(p, {
    command,
    batch: (flags = [], more) => p.json([...command, ...flags], more),
  });
}
