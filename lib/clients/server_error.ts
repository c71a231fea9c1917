/** The head of an HTTP error. */
export type Head = Pick<Response, "status" | "headers">;

/** What a server reported, not yet sorted: as an HTTP error, or with no `response` inside a stream. */
export class ServerError extends Error {
  constructor(readonly body: unknown, readonly response?: Head) {
    super("the server reported an error");
  }
}

/** What both clients throw for a server's error. `error` is the body, if that was JSON. */
type ApiError = Error & Partial<Head> & { error?: unknown };

/** A client's error as a {@link ServerError}, if the server reported it. Any other stays as it is. */
export function fromClient(thrown: unknown): unknown {
  if (!(thrown instanceof Error)) return thrown;
  const { status, headers, error, message }: ApiError = thrown;
  if (!headers) return thrown;
  const body = error ?? message.replace(/^\d+ /, "");
  return new ServerError(body, status ? { status, headers } : undefined);
}
