import assert from "node:assert/strict";
import { indexed } from "./support.ts";

const raw = (text) => Uint8Array.from(text, (char) => char.charCodeAt(0));
const utf8 = (text) => new TextEncoder().encode(text);

Deno.test("a file with invalid bytes is indexed, and every sync names it", async () => {
  using p = indexed({
    "stray.md": new Uint8Array([...utf8("# Zürich\n"), 0xa9, ...utf8("\n5 €\n")]),
    "marked.md": "It shows as \ufffd.\n",
  });
  for (const summary of ["2 added", "2 unchanged"]) {
    const { stdout, stderr } = await p.ok(["sync"]);
    assert.equal(stdout, `filesystem:project: ${summary}\n`);
    assert.match(
      stderr,
      /^ {2}indexed stray.md: line 2 has bytes that are not UTF-8.*`encoding`.*\n$/,
    );
  }
  assert.match((await p.search("zürich"))[0].snippet, /Zürich[^]*5 €/);
});

Deno.test("a byte order mark wins over a source's encoding, and that over the workspace's", async () => {
  const config = (name) =>
    `[workspace]\nencoding = "${name}"\n[connectors.filesystem.west]\nroot = "west"
[connectors.filesystem.east]\nroot = "east"\nencoding = "Shift_JIS"\n`;
  using p = indexed({
    "west/a.txt": raw("\x93Cr\xe8me\x94 one"),
    "west/bom.txt": "\ufeffZürich two",
    "east/a.txt": raw("\x93\xfa\x96\x7b three"),
  }, config("utf-8"));
  assert.equal((await p.sync()).flatMap(({ warnings }) => warnings ?? []).length, 1);
  p.write({ ".ctx/config.toml": config("windows-1252") });
  assert.ok((await p.sync()).every(({ warnings }) => !warnings));
  Deno.utimeSync(p.path("east/a.txt"), 1, 1);
  for (const text of ["“Crème” one", "Zürich two", "日本 three"]) {
    const [{ snippet, stale }] = await p.search(text.split(" ")[1]);
    assert.deepEqual([snippet, stale], [text, false]);
  }
  p.write({ ".ctx/config.toml": config("ansi") });
  assert.match((await p.ok(["sync"], { code: 2 })).stderr, /config.toml:2.*[^]*windows-1252/);
});

Deno.test("a source's root and globs match names in either normal form", async () => {
  using p = indexed(
    {
      "cafe\u0301/menu.md": "soup",
      "cafe\u0301/.ctx-edit.tmp": "soup",
      "cafe\u0301/prive\u0301/pay.md": "soup",
    },
    '[connectors.filesystem.a]\nroot = "caf\u00e9"\nexclude_globs = ["priv\u00e9/"]\n',
  );
  await p.sync();
  assert.deepEqual(await p.find("soup"), ["menu.md"]);
});
