// A workspace on the `fake` provider, with the means to call ctx in it as users do.
import { join } from "node:path";
import { client, ndJsonStream, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";
import { linesOf } from "../lib/base/lines.ts";
import { openWorkspace } from "../lib/mod.ts";
import { CTX, timed, writeFiles } from "./support.ts";

export const COMMIT =
  "git init -q; git add .; git -c user.name=b -c user.email=b@example.com commit -qm all";

/** One turn of a scripted model. */
export const call = (name: string, args: object, times = 1) => ({
  tool_calls: Array.from({ length: times }, () => ({ name, arguments: args })),
});

/** `agents` gives each one's turns before its answer. The agent `plain` only answers. */
export function makeSite(
  folder: string,
  agents: Record<string, ReturnType<typeof call>[]>,
  config = "",
) {
  const root = join(folder, "project");
  config += '\n[models.plain]\nprovider = "fake"\n';
  for (const [name, turns] of [...Object.entries(agents), ["plain", []] as const]) {
    const tools = new Set(turns.map(({ tool_calls }) => tool_calls[0]!.name));
    if (turns.length) {
      config += `[models.${name}]\nprovider = "fake"\nscript = ".ctx/${name}.json"\n`;
    }
    writeFiles(root, {
      [`.ctx/${name}.json`]: JSON.stringify([...turns, "Done."]),
      [`.ctx/agents/${name}.toml`]: `[agent]\nname = "${name}"\nmodel = "${name}"
tools = ${JSON.stringify([...tools])}\nexecution.max_turns = 1000\npermissions.mode = "full"
[prompt]\nsystem = "Work."\n`,
    });
  }
  writeFiles(root, { ".ctx/config.toml": config });
  const env = {
    CTX_STATE_DIR: join(folder, "state"),
    CTX_CONFIG_DIR: join(folder, "none"),
    CONTINUAL_HARNESS_DIR: join(folder, "harness"),
    CONTINUAL_HARNESS_GLOBAL_DIR: join(folder, "none"),
  };
  const locations = { cwd: root, stateDir: env.CTX_STATE_DIR, globalDir: env.CTX_CONFIG_DIR };
  const stack = new AsyncDisposableStack();
  const start = (...args: string[]) =>
    stack.use(
      new Deno.Command(CTX, {
        args,
        cwd: root,
        env,
        stdin: "piped",
        stdout: "piped",
        stderr: "null",
      })
        .spawn(),
    );
  return {
    root,
    env,
    locations,
    start,
    /** Runs a shell script, in which `ctx` is the program under test. */
    sh: (script: string) => timed(["sh", "-ec", `ctx() { "$0" "$@"; }; ${script}`, CTX], root, env),
    open: (stateDir = env.CTX_STATE_DIR) => openWorkspace({ ...locations, stateDir, trust: true }),
    /** Starts a command that listens, and gives a way to ask it for JSON. */
    async listen(...args: string[]) {
      const server = start(...args, "--json");
      const { value } = await linesOf(server.stdout, Infinity).next();
      const url = new URL(JSON.parse(value).url);
      const token = url.hash.replace("#token=", "");
      const headers = {
        "content-type": "application/json",
        accept: "application/json, text/event-stream",
        authorization: `Bearer ${token}`,
      };
      const ask = async (path: string, body?: object) => {
        const sent = body && { method: "POST", body: JSON.stringify(body) };
        const response = await fetch(url.origin + path, { headers, ...sent });
        if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
        return await response.json();
      };
      return { url, token, ask, stop: () => server[Symbol.asyncDispose]() };
    },
    async editor() {
      const server = start("serve", "acp", "--no-sync", "--approve", "network");
      const { agent } = client().connect(ndJsonStream(server.stdin, server.stdout));
      await agent.request("initialize", { protocolVersion: PROTOCOL_VERSION });
      return agent;
    },
    [Symbol.asyncDispose]: () => stack.disposeAsync(),
  };
}

export type Site = ReturnType<typeof makeSite>;
