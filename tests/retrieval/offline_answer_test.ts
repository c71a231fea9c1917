import assert from "node:assert/strict";
import { noNamespaces, READ_ONLY_INDEX, within } from "../support/namespace.ts";
import { project } from "../support/project.ts";

const FILLER = Array.from({ length: 150 }, (_, i) => `def helper_${i}(a):\n    return a\n\n`)
  .join("");
const CODE =
  "def retry_upload(file):\n    wait = 1\n\n    while not send(file):\n        wait *= 2";

Deno.test("the offline answer quotes code, the manual or the README, as the question asks", async () => {
  using p = project({
    "README.md": `# Ferry\n\nFerry carries files from one machine to another.\n\n${
      "## More\n\nOther words.\n\n".repeat(200)
    }This project has a README.\n`,
    "src/README.md": "# Sources\n\nThe project's sources are all in this folder.\n",
    "docs/guide.md": "# Guide\n\nTo retry a failed upload, pass --again. It calls retry_upload.\n",
    "src/upload.py": `${FILLER}${CODE}\n\ndef other():\n    pass\n`,
    "tests/test_upload.py": "def test_retry_upload():\n    retry_upload(1)\n    retry_upload(2)\n",
  });
  await p.ok(["init"]);
  const firstQuote = async (question) =>
    (await p.json(["agent", "run", "project-researcher", question, "--model", "offline"]))
      .output.split("\n\n")[1];

  const implementation = `[1] src/upload.py:451-455\n${CODE.replace(/^/gm, "> ")}`
    .replace("> \n", ">\n");
  assert.equal(await firstQuote("Where is retry_upload defined?"), implementation);
  assert.equal(await firstQuote("How is an upload retried?"), implementation);
  assert.match(await firstQuote("How do I retry an upload?"), /^\[1\] docs\/guide.md/);
  assert.match(await firstQuote("What does this project do?"), /^\[1\] README.md:1-3\n> # Ferry/);
});

Deno.test(
  "a run's search says when the index cannot be written",
  { ignore: noNamespaces },
  async () => {
    using p = project({ "a.md": "A zebra." });
    await p.ok(["init"]);
    await p.ok(["sync"]);
    const { stdout } = await within(p, READ_ONLY_INDEX)
      .run(["agent", "run", "project-researcher", "zebra", "--model", "offline"]);
    assert.match(stdout, /> A zebra[^]*Note: These results may be stale/);
  },
);
