import { type Post, poster } from "../remote/client.ts";
import type { Server } from "../remote/server.ts";
import { OpenAI } from "./sdk.ts";

/** Posts to one of OpenAI's APIs, at any server that has it. */
export function connect(server: Server, path: string): Post {
  return poster(server, path, (options) => new OpenAI(options));
}
