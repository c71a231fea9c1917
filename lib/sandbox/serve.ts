// The Worker's side of a sandbox call.
import { explain } from "../base/explain.ts";

/** A call, as posted to the Worker. */
export interface WorkerRequest {
  id: number;
  method: string;
  payload: unknown;
}

/** Its answer. */
export interface WorkerReply {
  id: number;
  value?: unknown;
  error?: { code: string; message: string; hint?: string };
}

/** What a Worker offers, by name. Payloads and results must be structured-cloneable. */
export type Methods = Record<string, (payload: never) => unknown>;

const handedOver = new WeakMap<object, ArrayBuffer[]>();

/** Marks the `arrays` in a method's `result` to be moved to the supervisor, rather than copied. */
export function handOver<T extends object>(result: T, arrays: (Uint8Array | undefined)[]): T {
  const buffers = arrays.map((array) => array?.buffer).filter((it) => it instanceof ArrayBuffer);
  handedOver.set(result, [...new Set(buffers)]);
  return result;
}

/** Answers the supervisor's calls. A Worker's entry calls this once, before any `await`. */
export function serve(methods: Methods): void {
  const scope = self as unknown as Pick<Worker, "onmessage" | "postMessage">;
  scope.onmessage = async ({ data: { id, method, payload } }: MessageEvent<WorkerRequest>) => {
    try {
      const value = await methods[method]!(payload as never);
      const moved = handedOver.get(Object(value));
      // Even an empty list makes Deno load its streams.
      if (moved) scope.postMessage({ id, value }, moved);
      else scope.postMessage({ id, value });
    } catch (thrown) {
      const { code, message, hint } = explain(thrown);
      scope.postMessage({ id, error: { code, message, hint } });
    }
  };
}
