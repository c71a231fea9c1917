import { shellWord } from "../base/shell.ts";
import { optionalEnv } from "../base/env.ts";
import { Consent, describeReach } from "../config/consent.ts";
import { findLocations, type Locations } from "../config/locations.ts";
import type { Reach } from "../config/reach.ts";
import { loadWorkspace, type Workspace } from "../config/workspace.ts";
import { recoverChanges } from "../host/changes_recovery.ts";
import type { Extensions } from "../host/extensions.ts";
import type { Host } from "../host/host.ts";
import type { FlagValues } from "./parse.ts";
import { canAsk, confirm } from "./prompt.ts";
import { note, warn } from "./terminal.ts";

function askConsent(reach: readonly Reach[], signal: AbortSignal): Promise<boolean> {
  note("This workspace reaches beyond itself:");
  for (const item of reach) note("  ", describeReach(item));
  return confirm("Trust it, now and later?", signal);
}

/** One command line, and what a handler needs to carry it out. */
export class Invocation {
  readonly locations: Locations;
  readonly #trust: boolean;
  readonly #flags: FlagValues;
  readonly #stop = new AbortController();
  #workspace: Workspace | undefined;

  /** Reads the environment, so it is made before permissions are given up. */
  constructor(readonly args: string[], flags: FlagValues, readonly extensions: Extensions) {
    this.#flags = flags;
    this.locations = findLocations({ configFile: this.text("config") });
    this.#trust = this.has("trust") || /^(1|true)$/.test(optionalEnv("CTX_TRUST") ?? "");
  }

  /** Whether a switch was given. */
  has(name: string): boolean {
    return this.#flags[name] === true;
  }

  text(name: string): string | undefined {
    return this.#flags[name] as string | undefined;
  }

  number(name: string): number | undefined {
    return this.#flags[name] as number | undefined;
  }

  list(name: string): string[] {
    return this.#flags[name] as string[] | undefined ?? [];
  }

  get json(): boolean {
    return this.has("json");
  }

  /** The workspace, loaded on first use. */
  get workspace(): Workspace {
    if (!this.#workspace) {
      this.#workspace = loadWorkspace(this.locations);
      this.#workspace.warnings.forEach(warn);
    }
    return this.#workspace;
  }

  /** Finishes an apply or an undo that was killed. A broken config is left to the command to report. */
  async recoverChanges(): Promise<void> {
    const workspace = await Promise.try(() => this.workspace).catch(() => undefined);
    const said = workspace && await recoverChanges(workspace);
    if (said) warn(said);
  }

  /** The operator's consent. On a terminal, what is missing is asked for on the spot. */
  get consent(): Consent {
    return this.#consentTo(this.workspace);
  }

  #consentTo(workspace: Workspace): Consent {
    const ask = canAsk() && !this.has("non-interactive")
      ? (reach: readonly Reach[]) => askConsent(reach, this.#stop.signal)
      : undefined;
    return new Consent(workspace, { trust: this.#trust, ask });
  }

  /** How a command that we suggest has to start, to reach this same workspace. */
  get ctx(): string {
    const config = this.text("config") && this.locations.configFile;
    return config ? `ctx --config ${shellWord(config)}` : "ctx";
  }

  /** What the functions of `host/` take. */
  get host(): Host {
    return { workspace: this.workspace, consent: this.consent, extensions: this.extensions };
  }

  /** Like {@link host}, from the files as they are now at `cwd`, for a process that lives long. */
  hostAt(cwd = this.locations.cwd): Host {
    const workspace = loadWorkspace({ ...this.locations, cwd });
    return { workspace, consent: this.#consentTo(workspace), extensions: this.extensions };
  }

  /** Another command inside this one, on the same workspace. It stops when `signal` aborts. */
  inner(args: string[], flags: FlagValues, signal: AbortSignal): Invocation {
    const own = { ...flags, config: this.text("config"), json: this.json || flags.json };
    const inner = new Invocation(args, own, this.extensions);
    inner.stopSignal = () => signal;
    return inner;
  }

  /** Turns the first Ctrl-C or SIGTERM into an abort; a second one ends the process at once. */
  stopSignal(): AbortSignal {
    const controller = this.#stop;
    const names: Deno.Signal[] = ["SIGINT", Deno.build.os === "windows" ? "SIGBREAK" : "SIGTERM"];
    // `nohup` takes stderr off the terminal, but Deno drops its order to ignore the signal.
    if (Deno.build.os !== "windows") {
      if (Deno.stderr.isTerminal()) names.push("SIGHUP");
      else Deno.addSignalListener("SIGHUP", () => {});
      // Where Deno's flags allow no watcher, only an orderly exit ends our programs.
      if (Deno.permissions.querySync({ name: "run" }).state !== "granted") {
        Deno.addSignalListener("SIGQUIT", () => Deno.exit(131));
      }
    }
    for (const name of names) {
      Deno.addSignalListener(name, () => {
        if (controller.signal.aborted) Deno.exit(130);
        controller.abort(new DOMException(`stopped by ${name}`, "AbortError"));
      });
    }
    return controller.signal;
  }
}
