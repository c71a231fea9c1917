import { type Address, fetchUntilCancelled, type Post, poster } from "./post.ts";
import { OpenAI } from "./openai_sdk.ts";

type Build = OpenAI["buildRequest"];

/** A client whose requests differ only in their bodies and in what cancels them. */
class OnePathClient extends OpenAI {
  #first: Awaited<ReturnType<Build>> | undefined;
  #headers: [string, string][] = [];

  /** Builds the URL and the headers once. */
  override async buildRequest(...[options]: Parameters<Build>): ReturnType<Build> {
    if (!this.#first) {
      this.#first = await super.buildRequest({ ...options, body: "", fetchOptions: {} });
      // Those only tell of this machine and the client's version.
      this.#headers = [...this.#first.req.headers].filter(([name]) =>
        !name.startsWith("x-stainless-")
      );
    }
    const req = Object.assign({}, this.#first.req, options.fetchOptions, { body: options.body });
    return { ...this.#first, req };
  }

  /** Sets no timer: the caller keeps the time. */
  override fetchWithTimeout(url: string, init: RequestInit | undefined): Promise<Response> {
    return fetchUntilCancelled(url, { ...init, headers: this.#headers });
  }
}

/** Posts to one of OpenAI's APIs, at any server that has it. */
export function connect(server: Address, path: string): Post {
  return poster(server, path, (options) => new OnePathClient(options));
}
