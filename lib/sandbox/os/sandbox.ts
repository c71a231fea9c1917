// Programs inside the OS sandbox: bubblewrap on Linux, Seatbelt on macOS. docs/sandbox.md says what holds.
import { join } from "node:path";
import { optionalEnv } from "../../base/env.ts";
import { CtxError } from "../../base/errors.ts";
import { realPathIfVisible } from "../../base/paths.ts";
import { shellWord } from "../../base/shell.ts";
import {
  inheritedBy,
  type Program,
  programGrants,
  type Started,
  startProgram,
} from "../process.ts";
import { bwrapArguments } from "./bwrap.ts";
import ENTRY from "./entry.sh" with { type: "text" };
import { Planner } from "./layout.ts";
import { type Layout, loopbackPorts, type SandboxPolicy } from "./policy.ts";
import type { Engine } from "./probe.ts";
import { HostsProxy } from "./proxy.ts";
import { PROXY_SOCKET, relay, RELAY_ARGUMENT } from "./relay.ts";
import type { Report } from "./report.ts";
import { seatbeltProfile } from "./seatbelt.ts";
import { toolchains } from "./toolchains.ts";
import { within } from "./tree.ts";
import { TreeWatch } from "./watch.ts";

/** bubblewrap takes 9,000 arguments, and its time grows with the square of the mounts. */
const MAX_RULES = 2000;

/** A started program, and later its report. */
export interface Sandboxed extends Started {
  report: Report;
}

function relayCommand(hosts: readonly string[]): string {
  const start = Deno.build.standalone
    ? [RELAY_ARGUMENT]
    : ["eval", "--no-config", "--quiet", `(${relay})(Deno.args)`];
  const targets = loopbackPorts(hosts).map(({ name, port }) => `${name}:${port}`);
  const argv = [realPathIfVisible(Deno.execPath()), ...start, PROXY_SOCKET, ...targets];
  return `DENO_DIR=/dev/shm/.relay DENO_NO_UPDATE_CHECK=1 exec ${argv.map(shellWord).join(" ")}`;
}

/** Starts any number of programs under one policy, each in a sandbox of its own. */
export class Sandbox {
  readonly #planner: Planner;

  /** `engine` comes from `probeSandbox`. */
  constructor(readonly engine: Engine, readonly policy: SandboxPolicy) {
    const { stateFolder, root, hosts } = policy;
    Deno.mkdirSync(stateFolder, { recursive: true, mode: 0o700 });
    const [home, rustupHome, java] = ["HOME", "RUSTUP_HOME", "JAVA_HOME"].map(optionalEnv);
    const path = [optionalEnv("PATH"), java && join(java, "bin")].join(":");
    // Deno.uid() needs a permission that ctx never has.
    const isRoot = Deno.statSync(stateFolder).uid === 0;
    const shown = toolchains({ path, home, rustupHome }, root, isRoot);
    if (hosts.length) shown.add(Deno.execPath());
    this.#planner = new Planner(policy, shown, home, engine.kind === "bubblewrap");
  }

  /** Like `startProgram`. Paths in `argv` and `cwd` may be the workspace's or a staged copy's. */
  start(program: Program): Sandboxed {
    const { engine, policy } = this;
    const planner = this.#planner;
    planner.prepare();
    const { top, scanner, inTop } = planner;
    const guarded = scanner.scan(top);
    // A socket's path has to be short, which one in the state folder may not be.
    const temporary = engine.kind === "seatbelt" || policy.hosts.length
      ? Deno.realPathSync(Deno.makeTempDirSync({ dir: "/tmp", prefix: "ctx-" }))
      : undefined;
    const watch = new TreeWatch(policy.stateFolder, scanner, { top, ...inTop, guarded, temporary });
    const report: Report = { refusedHosts: [] };
    let proxy: HostsProxy | undefined;
    function finish() {
      proxy?.close();
      report.refusedHosts = [...proxy?.refused ?? []];
      const removed = watch.finish();
      if (removed.paths.length) report.removed = removed;
      planner.tidy();
    }
    try {
      const layout = planner.layout(guarded, watch.folder);
      if (layout.rules.length + layout.pinned.length > MAX_RULES) {
        throw new CtxError("too_large", `the sandbox would have to guard over ${MAX_RULES} paths`, {
          hint: "move folders that hold many key files or repositories out of the workspace",
        });
      }
      if (policy.hosts.length) {
        const listener = engine.kind === "seatbelt"
          ? Deno.listen({ hostname: "127.0.0.1", port: 0 })
          : Deno.listen({ transport: "unix", path: join(temporary!, "proxy") });
        proxy = new HostsProxy(policy.hosts, listener);
      }
      const started = startProgram(this.#wrapped(program, layout, watch, proxy));
      let stopped: Promise<void> | undefined;
      return { ...started, report, stop: () => stopped ??= started.stop().then(finish) };
    } catch (error) {
      finish();
      throw error;
    }
  }

  #wrapped(program: Program, layout: Layout, watch: TreeWatch, proxy?: HostsProxy): Program {
    const { engine, policy: { root, limits, hosts } } = this;
    const { top, seenAt, home } = this.#planner;
    const { temporary } = watch.before;
    const seen = (path: string) => {
      const base = [top, root].find((folder) => within(folder, path));
      return base ? seenAt + path.slice(base.length) : path;
    };
    const cwd = seen(program.cwd ?? root);
    const own: Record<string, string> = {
      CTX_MEMORY_KB: String(limits.memory_mb * 1024),
      CTX_FILE_BLOCKS: String(limits.file_mb * 2048),
    };
    let wrapper: string[];
    let places: Record<string, string>;
    if (engine.kind === "bubblewrap") {
      const emptyFile = join(watch.folder, "empty");
      Deno.writeTextFileSync(emptyFile, "");
      if (proxy) {
        layout.rules.push({
          access: "read",
          path: PROXY_SOCKET,
          source: join(temporary!, "proxy"),
        });
        own.CTX_RELAY = relayCommand(hosts);
      }
      // Elsewhere the count would take in all of the user's processes.
      own.CTX_PROCESSES = String(limits.processes);
      wrapper = bwrapArguments(layout, { ...engine, root, cwd, limits, emptyFile });
      const hasHome = home && home !== "/" && !within(root, realPathIfVisible(home));
      places = { TMPDIR: "/tmp", HOME: hasHome ? home : "/tmp" };
    } else {
      const port = proxy && (proxy.listener.addr as Deno.NetAddr).port;
      if (port) own.CTX_PORT = String(port);
      const ports = port ? [port, ...loopbackPorts(hosts).map((host) => host.port)] : [];
      wrapper = ["-p", seatbeltProfile(layout, { temporary: temporary!, ports })];
      const rustup: Record<string, string> = home ? { RUSTUP_HOME: join(home, ".rustup") } : {};
      places = { TMPDIR: temporary!, HOME: temporary!, ...rustup };
    }
    const variables = { ...inheritedBy(program.grants), ...places, ...program.env };
    const names = Object.keys(variables).filter((name) => /^[A-Za-z_]\w*$/.test(name));
    const entry = ["/bin/sh", "-c", ENTRY.replace(/^\s*#.*\n/gm, ""), "ctx-sandbox"];
    return {
      ...program,
      argv: [engine.program, ...wrapper, ...entry, ...program.argv.map(seen)],
      grants: programGrants(engine.program, "starts the sandbox", []),
      cwd: engine.kind === "seatbelt" ? cwd : "/",
      env: {
        ...own,
        CTX_NAMES: names.join(" "),
        ...Object.fromEntries(names.map((name) => [`CTX_SET_${name}`, variables[name]!])),
      },
      wrapped: true,
    };
  }
}
