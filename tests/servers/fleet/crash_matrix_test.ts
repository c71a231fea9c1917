import { crashMatrix } from "../../runs/crash_matrix.ts";
import { sharedServer } from "./postgres.ts";
import { APPEND, relayTo } from "./wire.ts";

const pg = sharedServer();
let database;

crashMatrix("PostgreSQL", {
  async runKilled(p, args, when, commit) {
    p.env.CTX_JOURNAL_URL = database ??= await pg.database();
    using relay = await relayTo(database);
    const live = p.start(args, { env: { CTX_JOURNAL_URL: relay.url } });
    const kill = () => (live.kill("SIGKILL"), "drop");
    let commits = 0;
    relay.onSend = (text) => {
      if (APPEND.test(text) && ++commits === commit) return when === "before" ? kill() : kill;
    };
    return await live.done;
  },
});
