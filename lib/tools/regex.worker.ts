// The Worker for a search by regular expression. It is apart, so that no other call loads the engine.
import { serve } from "../sandbox/serve.ts";
import { regexFinder } from "./files/regex_finder.ts";
import { type GrepCall, searchFiles } from "./files/search_files.ts";

const methods = {
  grep(call: GrepCall) {
    const { query, ignore_case = false } = call.args;
    // `[^\n]` names a line end only to stay clear of it.
    const spans = /\n|\\n/.test(query.replace(/\\[^n]|\[\^(\\.|[^\]\\])*\]/g, ""));
    return searchFiles(call, regexFinder(query, ignore_case, spans), spans);
  },
};

export type RegexMethods = typeof methods;

serve(methods);
