/** The head of an HTTP error. */
export type Head = Pick<Response, "status" | "headers">;

/** What a server reported, not yet sorted: as an HTTP error, or with no `response` inside a stream. */
export class ServerError extends Error {
  constructor(readonly body: unknown, readonly response?: Head) {
    super("the server reported an error");
  }
}
