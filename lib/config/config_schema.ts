import * as z from "zod/mini";
import {
  amount,
  anyTable,
  capabilities,
  encoding,
  envName,
  httpUrl,
  integer,
  named,
  or,
  seconds,
  section,
  table,
  text,
  textOrSecret,
  texts,
} from "./fields.ts";
import { sandboxFields } from "./sandbox_fields.ts";

const model = table({
  provider: text,
  model: z.optional(text),
  api_key_env: z.optional(envName),
  base_url: z.optional(httpUrl),
  script: z.optional(text),
  max_output_tokens: z.optional(integer(1)),
  temperature: z.optional(amount),
  reasoning_effort: z.optional(text),
  context_tokens: z.optional(integer(1)),
  max_retries: z.optional(integer(0, 20)),
  idle_timeout_seconds: z.optional(seconds),
  price: z.optional(
    table({
      input: amount,
      cached_input: z.optional(amount),
      cache_write: z.optional(amount),
      output: amount,
    }),
  ),
});

// Building a schema takes time at every start, so those that many configs have no use for are lazy.

/** The keys of every source that holds files. */
const files = {
  include_globs: z.optional(texts),
  exclude_globs: or(texts, []),
  encoding: z.optional(encoding),
};

const filesystem = z.lazy(() =>
  table({
    root: or(text, "."),
    ...files,
    follow_symlinks: or(z.boolean(), false),
    max_extract_bytes: z.optional(integer(1)),
  })
);

const git = z.lazy(() =>
  table({
    url: text,
    branch: z.optional(text),
    root: or(text, "."),
    ...files,
    shallow: or(z.boolean(), false),
    cache_dir: z.optional(text),
  })
);

const s3 = z.lazy(() =>
  table({
    bucket: text,
    prefix: or(z.string(), ""),
    region: or(text, "us-east-1"),
    ...files,
    endpoint_url: z.optional(httpUrl),
  })
);

/** Keys other than these two are the script's own. */
const script = z.looseObject({ path: text, timeout: z.optional(seconds) });

const profiles = section({
  inline: named(table({
    description: or(z.string(), ""),
    tools: or(texts, []),
    system_prompt: z.string(),
  })),
  script: named(script),
});

const mcpServer = z.lazy(() =>
  table({
    command: z.optional(text),
    args: or(z.array(z.string()), []),
    env: or(z.record(envName, textOrSecret), {}),
    sandbox: z.optional(z.boolean()),
    ...sandboxFields,
    url: z.optional(httpUrl),
    headers: or(z.record(text, textOrSecret), {}),
    timeout_seconds: or(seconds, 30),
  }).check(z.refine(
    (server) => (server.command === undefined) !== (server.url === undefined),
    'give either "command" (a program on stdio) or "url" (Streamable HTTP)',
  ))
);

/** The globals that a Lua script can be given. */
export const HOST_APIS = [
  "http",
  "json",
  "env",
  "log",
  "fs",
  "base64",
  "crypto",
  "sleep",
  "context",
] as const;

const luaTool = z.lazy(() =>
  table({
    path: text,
    description: or(z.string(), ""),
    input_schema: z.optional(z.union([anyTable, text], {
      error: "write a JSON Schema as a table, or the path of a JSON file",
    })),
    host_apis: or(z.array(z.enum(HOST_APIS)), []),
    hosts: or(texts, []),
    env: or(z.array(envName), []),
    timeout_seconds: or(seconds, 30),
  })
);

/** `config.toml`, global or of a workspace. */
export const configSchema = table({
  workspace: section({ id: z.optional(text), encoding: z.optional(encoding) }),
  db: section({ path: or(text, ".ctx/data/ctx.sqlite") }),
  chunking: section({ max_tokens: or(integer(1), 700), overlap_tokens: or(integer(0), 80) }),
  retrieval: section({
    final_limit: or(integer(1), 12),
    hybrid_alpha: or(z.number().check(z.gte(0), z.lte(1)), 0.6),
    candidate_k_keyword: or(integer(1), 80),
    candidate_k_vector: or(integer(1), 80),
    group_by: or(z.enum(["document"]), "document"),
    doc_agg: or(z.enum(["max"]), "max"),
    max_chunks_per_doc: or(integer(1), 3),
  }),
  embedding: section({
    provider: or(z.enum(["disabled", "openai", "ollama", "local"]), "disabled"),
    model: z.optional(text),
    dims: z.optional(integer(1)),
    query_prefix: z.optional(z.string()),
    document_prefix: z.optional(z.string()),
    url: z.optional(httpUrl),
    api_key_env: z.optional(envName),
    batch_size: or(integer(1, 2048), 64),
    max_retries: or(integer(0, 20), 5),
    timeout_secs: or(seconds, 30),
  }),
  server: section({
    bind: or(text, "127.0.0.1:7331"),
    token_env: z.optional(envName),
    allowed_origins: or(texts, []),
  }),
  policy: section({ allow: or(capabilities, []), deny: or(capabilities, []) }),
  trace: section({ endpoint: z.optional(httpUrl), content: or(z.boolean(), false) }),
  models: named(model),
  connectors: section({
    filesystem: named(filesystem),
    git: named(git),
    s3: named(s3),
    script: named(script),
  }),
  tools: section({ script: named(script) }),
  profiles,
  /** The deprecated spelling of `profiles`. */
  agents: profiles,
  mcp_servers: named(mcpServer),
  lua_tools: named(luaTool),
  // Sections of older configs: accepted, and unused.
  registries: z.optional(anyTable),
  vector_index: z.optional(anyTable),
});

/** The merged, validated config with its defaults. Paths are as written. */
export type Config = z.output<typeof configSchema>;
export type ModelConfig = z.output<typeof model>;
export type ScriptConfig = z.output<typeof script>;
export type McpServerConfig = z.output<typeof mcpServer>;
export type LuaToolConfig = z.output<typeof luaTool>;
export type HostApi = (typeof HOST_APIS)[number];
