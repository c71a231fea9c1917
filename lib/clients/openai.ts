import { type Address, type Post, poster } from "./post.ts";
import { OpenAI } from "./openai_sdk.ts";

/** Posts to one of OpenAI's APIs, at any server that has it. */
export function connect(server: Address, path: string): Post {
  return poster(server, path, (options) => new OpenAI(options));
}
