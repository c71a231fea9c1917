import { type Command, EVERYTHING } from "../command.ts";

const EMBED_FLAGS: Command["flags"] = {
  "batch-size": { value: "N", min: 1, help: "Send N chunks in each request" },
  "dry-run": { help: "Only count the chunks to embed" },
};

export const RETRIEVAL_COMMANDS: Command[] = [
  {
    name: "sync",
    args: "[all|TYPE|TYPE:NAME]",
    summary: "Bring the index up to date with its sources",
    flags: {
      watch: { help: "Then keep the filesystem sources up to date, until stopped" },
      full: { help: "Read and index everything again, changed or not" },
      "dry-run": { help: "Show what would change, and leave the index as it is" },
      since: { value: "DATE", help: "Only items updated on or after this date" },
      until: { value: "DATE", help: "Only items updated on or before this date" },
      limit: { value: "N", min: 1, help: "Stop each source after N new or changed items" },
      prune: { help: "Also remove the sources that are no longer configured" },
      "no-embed": { help: "Leave new chunks for `ctx embed pending`" },
    },
    needs: EVERYTHING,
    load: async () => (await import("./sync.ts")).sync,
  },
  {
    name: "search",
    args: "QUERY...",
    summary: "Search the index",
    flags: {
      mode: {
        value: "MODE",
        choices: ["keyword", "semantic", "hybrid"],
        help: "Match by words (the default), by meaning, or by both",
      },
      source: { value: "SOURCE", repeatable: true, help: "Only this TYPE or TYPE:NAME" },
      since: { value: "DATE", help: "Only documents updated on or after this date" },
      limit: { value: "N", min: 1, help: "Give at most N results" },
      explain: { help: "Show how each score came about" },
    },
    // A search needs `write` only to store a consent that the user gives at its prompt.
    needs: ({ mode = "keyword" }) => mode === "keyword" ? ["write"] : ["write", "net", "env"],
    load: async () => (await import("./search.ts")).searchCommand,
  },
  {
    name: "get",
    args: "ID",
    summary: "Print an indexed document",
    needs: ["write"],
    load: async () => (await import("./inspect.ts")).get,
  },
  {
    name: "sources",
    summary: "List the sources and how they stand",
    needs: ["write"],
    load: async () => (await import("./inspect.ts")).sources,
  },
  {
    name: "stats",
    summary: "Count what the index holds",
    needs: ["write"],
    load: async () => (await import("./inspect.ts")).stats,
  },
  {
    name: "export",
    summary: "Print every document and chunk as JSON",
    flags: { output: { short: "o", value: "FILE", help: "Write to this file instead" } },
    needs: ["write"],
    load: async () => (await import("./export.ts")).exportCommand,
  },
  {
    name: "embed pending",
    summary: "Embed the chunks that have no vector yet",
    flags: { ...EMBED_FLAGS, limit: { value: "N", min: 1, help: "Stop after N chunks" } },
    needs: ["write", "net", "env"],
    load: () => import("./embed.ts").then(({ embed }) => (call) => embed(call, false)),
  },
  {
    name: "embed rebuild",
    summary: "Embed every chunk anew, as after a change of model",
    flags: EMBED_FLAGS,
    needs: ["write", "net", "env"],
    load: () => import("./embed.ts").then(({ embed }) => (call) => embed(call, true)),
  },
  {
    name: "vector-index status",
    summary: "Show how the file that speeds up semantic search stands",
    needs: ["write"],
    load: () => import("./embed.ts").then(({ vectorIndex }) => (call) => vectorIndex(call, false)),
  },
  {
    name: "vector-index rebuild",
    summary: "Build that file again from the index",
    needs: ["write"],
    load: () => import("./embed.ts").then(({ vectorIndex }) => (call) => vectorIndex(call, true)),
  },
];
