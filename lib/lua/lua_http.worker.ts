// The VM's thread blocks while it waits for a response, so requests are made from this one.
import { serve } from "../sandbox/serve.ts";
import { send } from "../sandbox/http.ts";

const methods = { send };

export type HttpMethods = typeof methods;

serve(methods);
