import { agentProject, call } from "../support/agents.ts";
import { until } from "../support/project.ts";

export const PATCH = call("workspace.patch", { path: "a.txt", old_text: "old", new_text: "new" });

/** An agent that may patch, once approved. */
export const editor = (...turns) => ({
  tools: ["workspace.read", "workspace.patch"],
  permissions: { mode: "workspace-write" },
  turns,
});

/** A workspace with `a.txt`, whose first agent patches it unless `agents` says otherwise. */
export function patchProject(agents = { editor: editor(PATCH, "Patched.") }, files = {}) {
  return agentProject(agents, { files: { "a.txt": "one\nold\nthree\n", ...files } });
}

/** Starts `ctx console` in `project`. `api` calls it with the token and gives `{status, body}`. */
export async function openConsole(project, flags = []) {
  const process = project.start(["console", "--json", ...flags]);
  let ended = false;
  process.done.then(() => ended = true);
  await until(() => ended || process.stdout.includes("\n"));
  if (ended) throw new Error(process.stderr);
  const link = JSON.parse(process.stdout).url;
  const { origin, hash } = new URL(link);
  const token = hash.replace("#token=", "");
  const api = async (path, body, headers = { authorization: `Bearer ${token}` }) => {
    const response = await fetch(`${origin}/api/${path}`, {
      headers,
      ...body !== undefined && { method: "POST", body: JSON.stringify(body) },
    });
    const text = await response.text();
    return { status: response.status, headers: response.headers, body: text && JSON.parse(text) };
  };
  return {
    process,
    link,
    origin,
    token,
    api,
    get: async (path) => (await api(path)).body,
    /** The first call that waits, once there is one. */
    pending: () => until(async () => (await api("approvals")).body.calls[0]),
    decide: ({ run_id, call_id, seen }, verdict, text, headers) =>
      api(`runs/${run_id}/decision`, { call_id, seen, verdict, text }, headers),
  };
}
