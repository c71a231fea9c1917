// Under steady load V8 doubles each thread's young generation up to 64 MB, and is in no hurry to
// collect the small objects that hold SQLite's statements. Its size is fixed by flags that are read
// before our code runs, so the server asks for the one kind of collection that gives memory back.
import { MIB } from "../../base/files.ts";

const CHECK_EVERY = 16;
/** How far a heap may grow past what the last collection left, or half of that if it is more. */
const SLACK_BYTES = 16 * MIB;

type Collect = (options: { type: "major"; execution: "sync"; flavor: "last-resort" }) => void;

async function loadCollector(): Promise<Collect> {
  const [v8, vm] = await Promise.all([import("node:v8"), import("node:vm")]);
  // The flag shows only in contexts that are made after it is set.
  v8.setFlagsFromString("--expose-gc");
  return vm.runInNewContext("gc");
}

/** Gives a function to call once for each request, which keeps the calling thread's heap small. */
export function heapKeeper(): () => void {
  let requests = 0;
  let floor = Deno.memoryUsage().heapUsed;
  let collector: Promise<Collect> | undefined;
  const hasGrown = () => Deno.memoryUsage().heapTotal > floor + Math.max(SLACK_BYTES, floor / 2);
  return () => {
    if (++requests % CHECK_EVERY || !hasGrown()) return;
    (collector ??= loadCollector()).then((collect) => {
      if (!hasGrown()) return;
      collect({ type: "major", execution: "sync", flavor: "last-resort" });
      floor = Deno.memoryUsage().heapTotal;
      // A runtime that refuses only uses more memory.
    }).catch(() => {});
  };
}
