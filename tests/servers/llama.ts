// Starts llama.cpp's own server, found on PATH, with the model of tiny_model.ts.
import { join } from "node:path";
import { freePorts } from "../support/machine.ts";
import { until } from "../support/project.ts";
import { DIMS, tinyModel } from "./tiny_model.ts";

/**
 * `await using llama = await llamaServer()`. `llama.url` ends in /v1 and serves Responses, Chat
 * Completions, Messages and embeddings of `llama.dims` numbers, for the model `llama.model`.
 * A token is about a byte. Offered tools, the model calls one and then answers.
 */
export async function llamaServer({ contextTokens = 8192 } = {}) {
  const folder = Deno.makeTempDirSync({ prefix: "ctx-llama-" });
  const file = join(folder, "tiny.gguf");
  Deno.writeFileSync(file, tinyModel());
  const [port] = freePorts(1);
  const flags = `--offline --no-ui --host 127.0.0.1 --port ${port} --alias tiny --threads 1 ` +
    `--threads-batch 1 --parallel 1 --ctx-size ${contextTokens} --batch-size ${contextTokens} ` +
    `--ubatch-size ${contextTokens} --predict 512 --temp 0 --cache-ram 0 --embeddings --pooling mean`;
  let child;
  try {
    const args = ["--model", file, ...flags.split(" ")];
    child = new Deno.Command("llama-server", { args, stdout: "null", stderr: "piped" }).spawn();
  } catch (cause) {
    Deno.removeSync(folder, { recursive: true });
    throw new Error("these tests need llama.cpp's llama-server on PATH", { cause });
  }
  let log = "";
  let running = true;
  const ended = (async () => {
    for await (const text of child.stderr.pipeThrough(new TextDecoderStream())) log += text;
    await child.status;
    running = false;
  })();
  const stop = async () => {
    if (running) child.kill("SIGKILL");
    await ended;
    Deno.removeSync(folder, { recursive: true });
  };

  const origin = `http://127.0.0.1:${port}`;
  try {
    await until(async () => {
      if (!running) throw new Error(`llama-server exited:\n${log.slice(-2000)}`);
      const health = await fetch(`${origin}/health`).catch(() => undefined);
      await health?.body?.cancel();
      return health?.ok;
    }, "llama-server to load its model");
  } catch (error) {
    await stop();
    throw error;
  }
  return { url: `${origin}/v1`, model: "tiny", dims: DIMS, [Symbol.asyncDispose]: stop };
}
