// The base client has none of the SDK's resources, which the bundle can then leave out.
import { BaseAnthropic } from "@anthropic-ai/sdk/client";
import { type Post, poster } from "../../clients/post.ts";
import type { Server } from "../remote/server.ts";

/** Posts to the Messages API, at any server that has it. */
export function connect(server: Server): Post {
  return poster(server, "/v1/messages", (options) =>
    new BaseAnthropic({
      ...options,
      // People write the base URL with and without the version that the path starts with.
      baseURL: options.baseURL.replace(/\/v1\/*$/, ""),
      openTelemetry: { traces: false, propagation: false },
    }));
}
