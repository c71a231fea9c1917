// The job as every peer on Node gets it: `node PEER.mjs URL TASK`, in a folder that holds the files.
import { readFileSync } from "node:fs";
import { argv } from "node:process";
import { z } from "zod";

export const [baseURL, task, variant] = argv.slice(2);
export const endpoint = { baseURL, apiKey: "unused" };
export const MODEL = "gpt-6.1-terra";
export const SYSTEM = "Read what you are asked to.";
export const MAX_STEPS = 5000;

export const reader = {
  name: "read",
  description: "Read a text file.",
  schema: z.object({ path: z.string() }),
  run: ({ path }) => readFileSync(path, "utf8"),
};

// Some libraries would download tokenizer tables or report usage. Only the mock is in reach.
const { fetch } = globalThis;
globalThis.fetch = (target, init) =>
  String(target.url ?? target).startsWith(baseURL)
    ? fetch(target, init)
    : Promise.reject(new Error("not the mock"));
