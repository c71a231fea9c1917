// Starts PostgreSQL, found on PATH, on loopback with a password.
import assert from "node:assert/strict";
import { join } from "node:path";
import postgres from "postgres";
import { freePorts } from "../../support/machine.ts";
import { until } from "../../support/project.ts";

export const PASSWORD = "Tr0ub4dor/&3@é";
/** PostgreSQL refuses to run as root, so root starts it as `nobody`. */
const USER = Deno.uid() === 0 ? { uid: 65534, gid: 65534 } : {};

/** `await using pg = await postgresServer()`. `prepare(folder)` gives more settings. */
export async function postgresServer(prepare = (_folder) => ({})) {
  const folder = Deno.makeTempDirSync({ prefix: "ctx-pg-" });
  Deno.writeTextFileSync(join(folder, "password"), PASSWORD);
  const [port] = freePorts(1);
  const settings = {
    listen_addresses: "127.0.0.1",
    unix_socket_directories: "",
    port,
    ...await prepare(folder),
  };
  if (USER.uid) {
    for (const { name } of [{ name: "." }, ...Deno.readDirSync(folder)]) {
      Deno.chownSync(join(folder, name), USER.uid, USER.gid);
    }
  }
  const command = (program, args, more) =>
    new Deno.Command(program, { args, cwd: folder, ...USER, ...more });
  const made = await command("initdb", [
    ...["-D", "data", "-U", "ctx", "--pwfile=password", "--auth=scram-sha-256"],
    ...["--encoding=UTF8", "--locale=C", "--no-sync"],
  ]).output();
  assert.ok(made.success, new TextDecoder().decode(made.stderr));

  const urlOf = (database, at = port) =>
    `postgres://ctx:${encodeURIComponent(PASSWORD)}@127.0.0.1:${at}/${database}`;
  let [child, databases] = [undefined, 0];
  const self = {
    port,
    folder,
    /** Runs one statement on a connection of its own. */
    async sql(text, url = urlOf("postgres")) {
      await using client = postgres(url.split("?")[0], { connect_timeout: 1, onnotice() {} });
      return [...await client.unsafe(text)];
    },
    /** The URL of a new, empty database. */
    async database(options = "") {
      const name = `test_${++databases}`;
      await self.sql(`CREATE DATABASE ${name} ${options}`);
      return urlOf(name);
    },
    async start() {
      const flags = Object.entries(settings).map(([name, value]) => `--${name}=${value}`);
      const quiet = { stdout: "null", stderr: "null" };
      child = command("postgres", ["-D", "data", ...flags], quiet).spawn();
      await until(() => self.sql("SELECT 1").catch(() => false), "PostgreSQL to start");
    },
    /** Stops it as a crash would: the next start has to recover from its log. */
    async stop() {
      child?.kill("SIGQUIT");
      await child?.status;
      child = undefined;
    },
    async [Symbol.asyncDispose]() {
      await self.stop();
      Deno.removeSync(folder, { recursive: true });
    },
  };
  await self.start();
  return self;
}

/** One server for all the tests of a file, which is there once they run. */
export function sharedServer(prepare) {
  const server = {};
  Deno.test.beforeAll(async () => void Object.assign(server, await postgresServer(prepare)));
  Deno.test.afterAll(() => server[Symbol.asyncDispose]?.());
  return server;
}
