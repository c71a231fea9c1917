import { answer } from "./bare_loop.mjs";

console.log(await answer(...globalThis.Deno?.args ?? globalThis.process.argv.slice(2)));
