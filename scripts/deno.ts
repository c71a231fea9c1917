import { dirname, join } from "node:path";

/** The checkout's root. */
export const ROOT = dirname(import.meta.dirname!);
export const DIST = join(ROOT, "dist");

/** Runs this Deno in the checkout and gives what it printed; throws that when it fails. */
export function deno(...args: string[]): Promise<string> {
  return denoWith({}, args);
}

/** As {@link deno}, with more variables. */
export async function denoWith(variables: Record<string, string>, args: string[]): Promise<string> {
  const env = { NO_COLOR: "1", ...variables };
  const result = await new Deno.Command(Deno.execPath(), { args, cwd: ROOT, env }).output();
  const printed = new TextDecoder().decode(result.stdout) + new TextDecoder().decode(result.stderr);
  if (!result.success) throw new Error(`deno ${args[0]} failed:\n${printed}`);
  return printed;
}
