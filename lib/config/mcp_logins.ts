// Where the OAuth logins to MCP servers are kept, and what has to be hidden of them.
import { dirname, join } from "node:path";
import { InputError } from "../base/errors.ts";
import { readText, tryWriting, writeAtomic } from "../base/files.ts";
import { fingerprint } from "../base/hash.ts";
import { isObject, type JsonObject } from "../base/json.ts";
import { holdLoginSecret } from "../base/secrets.ts";
import { loginsDir, makePrivateDir, stateDirError } from "./state_dir.ts";
import type { Workspace } from "./workspace.ts";

const FORMAT = 1;

/** What a login leaves behind. Each part is as the MCP SDK gave it. */
export interface Login {
  client: JsonObject;
  tokens: JsonObject;
  discovery: JsonObject;
}

function hide({ client, tokens }: Login): void {
  const { access_token, refresh_token, id_token } = tokens;
  for (const value of [access_token, refresh_token, id_token, client.client_secret]) {
    if (typeof value === "string") holdLoginSecret(value);
  }
}

/** One checkout's login at one URL. Another checkout that names the URL does not get it. */
export class LoginFile {
  readonly #folder: string | undefined;
  readonly #name: string;

  constructor(workspace: Workspace, url: string) {
    this.#folder = loginsDir(workspace);
    this.#name = `${fingerprint(url)}.json`;
  }

  /** Undefined when there is none. A file that cannot be read is as good as none: log in again. */
  read(): Login | undefined {
    const stored = this.#stored();
    if (stored?.format !== FORMAT) return;
    const { client, tokens, discovery } = stored;
    if (!isObject(client) || !isObject(tokens) || !isObject(discovery)) return;
    hide({ client, tokens, discovery });
    return { client, tokens, discovery };
  }

  /** Call it before asking for tokens: a refresh token may work only once. */
  requireWritable(): void {
    if (Number(this.#stored()?.format) > FORMAT) {
      throw new InputError("newer_format", `${this.#path()} was written by a newer ctx`, {
        hint: "upgrade ctx, or log out first",
      });
    }
    makePrivateDir(dirname(this.#path()));
    tryWriting(this.#path());
  }

  write(login: Login): void {
    hide(login);
    this.requireWritable();
    writeAtomic(this.#path(), JSON.stringify({ format: FORMAT, ...login }), 0o600);
  }

  /** Gives whether there was a login. */
  remove(): boolean {
    try {
      Deno.removeSync(this.#path());
      return true;
    } catch (error) {
      if (error instanceof Deno.errors.NotFound) return false;
      throw error;
    }
  }

  /** A file to lock while the tokens are renewed. */
  openLock(): Deno.FsFile {
    return Deno.openSync(`${this.#path()}.lock`, { create: true, write: true, mode: 0o600 });
  }

  #path(): string {
    if (!this.#folder) throw stateDirError();
    return join(this.#folder, this.#name);
  }

  #stored(): JsonObject | undefined {
    try {
      return JSON.parse(readText(this.#path()));
    } catch {
      return undefined;
    }
  }
}

/** Reads the workspace's logins, so that their tokens are hidden even where no server is called. */
export function holdLogins(workspace: Workspace): void {
  for (const { url } of Object.values(workspace.config.mcp_servers)) {
    if (url) new LoginFile(workspace, url).read();
  }
}
