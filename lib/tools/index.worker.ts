// The Worker of the tools that read the index. It is apart, so that no file tool loads SQLite.
import { serve } from "../sandbox/serve.ts";
import { get, search } from "./index/read_index.ts";

const methods = { search, get };

export type IndexMethods = typeof methods;

serve(methods);
