// Today's program, on the dump of format 2. See ../../fixtures/README.md.
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { assertFormat2Journal, format2Project, FORMAT_2 } from "../../formats/support.ts";
import { postgresServer } from "./postgres.ts";

Deno.test("the dumped journal shows its runs and their blobs, and each goes on", async () => {
  await using pg = await postgresServer();
  using p = format2Project();
  const url = p.env.CTX_JOURNAL_URL = await pg.database();
  const dump = gunzipSync(Deno.readFileSync(join(FORMAT_2, "journal.sql.gz"))).toString();
  // These two lines are for psql.
  await pg.sql(dump.replace(/^\\(un)?restrict .*/gm, ""), url);
  await assertFormat2Journal(p);
});
