// The Worker of `builtin.web_fetch`. It may connect to the binding's hosts, and do nothing else.
import { serve } from "../sandbox/serve.ts";
import { fetchPage } from "./web/fetch_page.ts";

const methods = { fetchPage };

export type WebMethods = typeof methods;

serve(methods);
