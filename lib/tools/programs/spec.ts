import { basename, resolve } from "node:path";
import * as z from "zod/mini";
import { isObject, type JsonObject } from "../../base/json.ts";
import { schemaFault } from "../../base/json_schema.ts";
import { objectSchema, type ValueOf } from "../../base/typed_schema.ts";
import { anyTable, envName, or, seconds, table, textOrSecret, texts } from "../../config/fields.ts";
import { sandboxFields } from "../../config/sandbox_fields.ts";
import { resourcePath } from "../../config/workspace.ts";
import { ANY } from "../../sandbox/grants.ts";
import { programGrants } from "../../sandbox/process.ts";
import { type ArgvTemplate, templateFaults } from "./argv_template.ts";
import { parameterSchema } from "./command_parameters.ts";
import { fileScope } from "../files/scope.ts";
import {
  type Binding,
  builtin,
  type Definition,
  type Implementation,
  typed,
} from "../implementation.ts";
import { sandboxed, sandboxKeysIn } from "./sandboxed.ts";
import { scriptHash, scriptIndex } from "./scripts.ts";

export const DEFAULT_TIMEOUT_SECONDS = 120;

const UNFENCED = "runs outside Deno's sandbox: it can do anything that your account can";

const environment = or(z.record(envName, textOrSecret), {});

/** A variable such as PATH or LD_PRELOAD decides what runs as much as argv does. */
function givenText(env: object): string {
  return Object.keys(env).length ? `, given ${JSON.stringify(env)},` : "";
}

const EXEC_PARAMETERS = objectSchema({
  argv: {
    type: "array",
    items: { type: "string" },
    minItems: 1,
    description: 'The program and its arguments, such as ["npm", "test"]',
  },
  cwd: { type: "string", description: "A folder of the workspace; by default its root" },
  timeout_seconds: {
    type: "number",
    exclusiveMinimum: 0,
    description: `By default ${DEFAULT_TIMEOUT_SECONDS}`,
  },
}, ["argv"]);

export type ExecArguments = ValueOf<typeof EXEC_PARAMETERS>;

function execDefinition(binding: Binding, env: CommandSettings["env"]): Definition {
  const { scope } = fileScope(binding);
  return typed({
    description: "Run a program, with no shell and no input. Gives its exit code and output.",
    parameters: EXEC_PARAMETERS,
    capabilities: ["process_execute"],
    repeatable: false,
    incidental: ["timeout_seconds", "cwd"],
    scope,
    load: async (...at) => (await import("./backend.ts")).execBackend(scope, env, ...at),
    supervisorGrants: programGrants(ANY, "runs the approved program"),
    warning: `The program${givenText(env)} ${UNFENCED}.`,
  });
}

export const processExec: Implementation = {
  ...builtin("process.exec"),
  define(binding) {
    const config = binding.config(table({ env: environment }));
    return config && execDefinition(binding, config.env);
  },
};

export const workspaceExec: Implementation = {
  ...builtin("workspace.exec"),
  define(binding) {
    const config = binding.config(table({ env: environment, ...sandboxFields }));
    if (!config) return;
    const network = config.hosts?.length
      ? `reach only ${config.hosts.join(", ")}`
      : "reach no host";
    return {
      ...execDefinition(binding, config.env),
      ...sandboxed(binding, config, binding.place(["config", "read"])),
      description:
        "Run a program in a sandbox, with no shell and no input. Gives its exit code and " +
        `output. It can ${network}; .git is read-only, and only the workspace outlasts the call.`,
    };
  },
};

const commandConfig = table({
  argv: z.array(z.string()).check(z.minLength(1)),
  parameters: or(
    z.union([anyTable, z.array(z.union([z.string(), anyTable]))], {
      error: 'write a JSON Schema, or a table such as { path = { type = "string" } }',
    }),
    {},
  ),
  env: environment,
  sandbox: or(z.boolean(), false),
  ...sandboxFields,
  files: or(texts, []),
  timeout_seconds: or(seconds, DEFAULT_TIMEOUT_SECONDS),
});

/** What the backend of `builtin.command` needs. */
export interface CommandSettings extends ArgvTemplate {
  env: z.output<typeof commandConfig>["env"];
  timeoutSeconds: number;
  /** The scripts as the binding names them, with the hashes that the plan holds. */
  scripts: { name: string; hash: string | null }[];
}

export const command: Implementation = {
  ...builtin("command"),
  define(binding) {
    const { workspace } = binding;
    const config = binding.config(commandConfig);
    if (!config) return;
    const parameters = parameterSchema(config.parameters as JsonObject);
    const { properties } = parameters;
    const fault = schemaFault(parameters);
    if (fault || !isObject(properties) || !Object.values(properties).every(isObject)) {
      binding.report(
        ["config", "parameters"],
        `invalid parameters: ${fault ?? "each property must be a table"}`,
        'write each like path = { type = "string", description = "…" }',
      );
      return;
    }
    const argv = [...config.argv];
    const faults = templateFaults({ argv, properties });
    if (!argv[0]) faults.push(["argv names no program", 'write it like argv = ["make", "test"]']);
    for (const found of faults) binding.report(["config", "argv"], ...found);

    const at = scriptIndex(workspace, argv);
    const scripts = [...at === undefined ? [] : [argv[at]!], ...config.files];
    const files = scripts.map((script) => resourcePath(workspace, script));
    const hashes = files.map((file) => scriptHash(file));
    // Not by real path: a virtual environment's `python` is a link that must keep its name.
    if (argv[0] !== basename(argv[0]!)) argv[0] = resolve(workspace.resourceRoot, argv[0]!);
    if (at && workspace.resourceRoot !== workspace.root) argv[at] = files[0]!;
    for (const key of config.sandbox ? [] : sandboxKeysIn(config)) {
      binding.report(
        ["config", key],
        `"${key}" has no effect outside the sandbox`,
        "add sandbox = true, or remove it",
      );
    }
    const settings: CommandSettings = {
      argv,
      properties,
      env: config.env,
      timeoutSeconds: config.timeout_seconds,
      scripts: scripts.map((name, index) => ({ name, hash: hashes[index]! })),
    };
    return {
      description: `Run ${config.argv.join(" ")}. Gives its exit code and output.`,
      parameters,
      capabilities: ["process_execute"],
      repeatable: false,
      load: async (...at) => (await import("./backend.ts")).commandBackend(settings, ...at),
      pinned: files.length ? hashes : undefined,
      files,
      supervisorGrants: programGrants(argv[0]!, "runs the approved command"),
      warning: `The program ${JSON.stringify(config.argv)}${givenText(config.env)} ${UNFENCED}.`,
      ...config.sandbox && sandboxed(binding, config, binding.place(["config", "read"])),
    };
  },
};
