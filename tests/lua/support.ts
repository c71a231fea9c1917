import { HOST_APIS } from "../../lib/config/config_schema.ts";

/** A job that runs `body` as a tool's function, from line 2 of t.lua on. */
export function job(
  body,
  { args = {}, access, folder = "/nowhere", file = "t.lua", ...rest } = {},
) {
  const source = `tool = {} function tool.execute(params, context)\n${body}\nend`;
  return {
    script: { file, folder, source },
    kind: "tool",
    access: { apis: HOST_APIS, hosts: [], env: [], remedy: "it is not granted", ...access },
    timeoutSeconds: 60,
    call: { args, config: {} },
    ...rest,
  };
}

/** A loopback server that keeps its requests. `answer` may be async, and may never settle. */
export function listener(answer = () => Response.json({ fine: true })) {
  const requests = [];
  const over = Promise.withResolvers();
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const { pathname: path, search } = new URL(request.url);
    const headers = Object.fromEntries(request.headers);
    const seen = { method: request.method, path, search, headers, body: await request.bytes() };
    requests.push(seen);
    return Promise.race([answer(seen), over.promise]);
  });
  const host = `127.0.0.1:${server.addr.port}`;
  return {
    ...{ requests, host, url: `http://${host}` },
    paths: () => requests.map(({ path }) => path),
    async [Symbol.asyncDispose]() {
      over.resolve(new Response());
      await server.shutdown();
    },
  };
}

export const never = () => new Promise(() => {});

/** Backtracks for years inside one C function, where no hook fires. */
export const STUCK = `return string.find(("a"):rep(200), ("a*"):rep(30) .. "b")`;

/** Whether a process runs. One that has ended and waits to be reaped does not. */
export function isRunning(pid) {
  const { stdout } = new Deno.Command("ps", { args: ["-o", "stat=", "-p", `${pid}`] }).outputSync();
  return /^\s*[^Z\s]/.test(new TextDecoder().decode(stdout));
}

/** Wraps a command so that each start adds its process id to `file`. */
export function recorded(file, command) {
  return ["sh", "-c", 'echo $$ >> "$0"; exec "$@"', file, ...command];
}
