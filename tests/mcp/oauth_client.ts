import { until } from "../support/project.ts";

export const follow = async (page) => void await (await fetch(page)).text();

/** Runs `ctx tool login`, with `browse` as the person at the browser. */
export async function logIn(p, flags = [], browse = follow) {
  const live = p.start(["tool", "login", "web", ...flags]);
  let ended = false;
  live.done.then(() => ended = true);
  await until(() => ended || /authorize\S+\n/.test(live.stderr));
  if (!ended) await browse(new URL(/\S+authorize\S+/.exec(live.stderr)[0]));
  return await live.done;
}
