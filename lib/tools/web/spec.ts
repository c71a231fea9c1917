import * as z from "zod/mini";
import { objectSchema, type ValueOf } from "../../base/typed_schema.ts";
import { table } from "../../config/fields.ts";
import { host } from "../../config/sandbox_fields.ts";
import { builtin, type Implementation, typed } from "../implementation.ts";
import { OFFSET } from "../output.ts";

const PARAMETERS = objectSchema({ url: { type: "string" }, offset: OFFSET }, ["url"]);

export type FetchArguments = ValueOf<typeof PARAMETERS>;

/** `builtin.web_fetch`. No binding can allow every host, which would include the local network. */
export const webFetch: Implementation = {
  ...builtin("web_fetch"),
  restrictions: ["hosts"],
  define(binding) {
    const given = binding.restrictions(table({ hosts: z.optional(z.array(host)) }));
    if (!given) return;
    const hosts = [...new Set(given.hosts?.map((name) => name.toLowerCase()))].sort();
    if (hosts.length === 0) {
      return void binding.report(
        ["restrictions", "hosts"],
        "builtin.web_fetch needs the hosts that it may fetch from",
        'add hosts = ["docs.example.com"] under [restrictions]',
      );
    }
    return typed({
      description: `Fetch a web page as text, from ${hosts.join(", ")}.`,
      parameters: PARAMETERS,
      capabilities: ["network"],
      repeatable: true,
      workerGrants: hosts.map((target) => ({ kind: "net", target, why: "the pages it fetches" })),
      load: async (tool, site) => (await import("./backend.ts")).webBackend(hosts, tool, site),
    });
  },
};
