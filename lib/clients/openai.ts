import { type Address, fetchUntilCancelled, type Post, poster } from "./post.ts";
import { OpenAI } from "./openai_sdk.ts";

type Build = OpenAI["buildRequest"];

/** A client whose requests differ only in their bodies and in what cancels them. */
class OnePathClient extends OpenAI {
  #first: Awaited<ReturnType<Build>> | undefined;

  /** Builds the URL and the headers once. */
  override async buildRequest(...[options]: Parameters<Build>): ReturnType<Build> {
    this.#first ??= await super.buildRequest({ ...options, body: "", fetchOptions: {} });
    const { req } = this.#first;
    return {
      ...this.#first,
      req: Object.assign({}, req, options.fetchOptions, { body: options.body }),
    };
  }

  /** Sets no timer: the caller keeps the time. */
  override fetchWithTimeout(url: string, init: RequestInit | undefined): Promise<Response> {
    return fetchUntilCancelled(url, init);
  }
}

/** Posts to one of OpenAI's APIs, at any server that has it. */
export function connect(server: Address, path: string): Post {
  return poster(server, path, (options) => new OnePathClient(options));
}
