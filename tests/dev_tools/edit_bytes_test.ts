// What an edit does to a file's bytes, and to the edits of other processes.
import assert from "node:assert/strict";
import { alphabetFor } from "../../lib/tools/files/alphabet.ts";
import { applyEdit, stepsLeft } from "../../lib/tools/files/apply_edit.ts";
import { stepOf } from "../../lib/tools/files/edit.ts";
import { planEdit } from "../../lib/tools/files/plan_edit.ts";
import { project, until } from "../support/project.ts";
import { random } from "../support/random.ts";
import { acting, APPROVED, fenceAt } from "./support.ts";

const patch = (path, old_text, new_text) => ["workspace.patch", { path, old_text, new_text }];
const hex = (text) => Buffer.from(text, "hex");
const names = (folder) => [...Deno.readDirSync(folder)].map(({ name }) => name).sort();

const le = (text) => Buffer.from(text, "utf16le");
const be = (text) => le(text).swap16();
const by = (table) => (text) =>
  Buffer.concat(
    [...text].map((letter) => table[letter] ? hex(table[letter]) : Buffer.from(letter)),
  );
/** Each has letters beyond ASCII, and `odd` bytes: invalid, or not how an encoder would write them. */
const FORMS = [
  { encode: Buffer.from, letters: "é€😀😁", odd: ["a9", "e282", "ff", "f09f98"] },
  { encode: Buffer.from, letters: "é€😀😁", odd: ["c3", "80"], bom: "efbbbf" },
  { encode: le, letters: "é😀😁", odd: ["00d8"], bom: "fffe" },
  { encode: be, letters: "é😀😁", odd: ["d800"], bom: "feff", encoding: "gbk" },
  { encode: le, letters: "é😀", odd: ["00d8"], encoding: "utf-16le" },
  { encode: by({ é: "e9", "€": "80" }), letters: "é€", odd: ["81"], encoding: "windows-1252" },
  { encode: by({ 表: "955c", ｱ: "b1" }), letters: "表ｱ", odd: ["8790", "ff"], encoding: "sjis" },
];

Deno.test("a patch changes no byte outside its match, or is refused", async () => {
  using p = project();
  const { int, pick } = random(14);
  let made = 0;
  for (let round = 0; round < 700; round++) {
    const { encode, letters, odd, bom = "", encoding } = FORMS[round % FORMS.length];
    const ends = pick([["\n"], ["\r\n"], ["\n", "\r\n", "\r"]]);
    const word = () => Array.from({ length: int(4) }, () => pick(["a", "b", ...letters])).join("");
    const hasOdd = int(2);
    const piece = () => hasOdd && !int(4) ? hex(pick(odd)) : encode(`${word()}.${pick(ends)}.`);
    const pieces = () => Buffer.concat(Array.from({ length: int(5) }, piece));
    const [head, tail] = [Buffer.concat([hex(bom), pieces()]), pieces()];
    const lines = () => `<${Array.from({ length: 1 + int(3) }, word).join("\n")}>`;
    const [old_text, new_text] = [lines(), lines()];
    const old = encode(old_text.replaceAll("\n", pick(ends)));
    p.write({ f: Buffer.concat([head, old, tail]) });
    const call = {
      fence: fenceAt(p.root, encoding),
      change: [{ path: "f", old_text, new_text }],
      alphabet: await alphabetFor(new_text, encoding),
    };
    const result = await planEdit(call).catch((error) => {
      assert.match(error.message, hasOdd ? /mix two encodings|would join/ : /would join/);
    });
    if (!result) continue;
    const after = Buffer.from(result.planned[0].edit.after.bytes);
    const end = after.length - tail.length;
    assert.deepEqual([after.subarray(0, head.length), after.subarray(end)], [head, tail]);
    const label = bom === "fffe" ? "utf-16le" : bom === "feff" ? "utf-16be" : encoding;
    const put = new TextDecoder(label, { fatal: true }).decode(after.subarray(head.length, end));
    assert.equal(put.replace(/\r\n?/g, "\n"), new_text);
    made++;
  }
  assert.ok(made > 550, `only ${made} were made`);
});

Deno.test("line ends change when a patch spells them out, and the diff shows it", async () => {
  using p = acting([
    patch("dos.txt", "a\r\nb\r\n", "a\nb\n"),
    patch("unix.txt", "a\n", "a\r\n"),
    patch("x.py", "10%", "30%"),
    patch("cafe\u0301/stray.md", "\ufffd 5", "\ufffd 7"),
  ], {
    files: {
      "dos.txt": "a\r\nb\r\n",
      "unix.txt": "a\n",
      "x.py": 'x="10%\r20%"\nb\nc\n',
      "caf\u00e9/stray.md": hex("c3a9a92035"),
    },
  });
  const asked = await p.go([], { code: 3 });
  await p.resume(asked, APPROVED);
  assert.deepEqual(["dos.txt", "unix.txt", "x.py"].map(p.read), [
    "a\nb\n",
    "a\r\n",
    'x="30%\r20%"\nb\nc\n',
  ]);
  assert.equal(Deno.readFileSync(p.path("caf\u00e9/stray.md")).toHex(), "c3a9a92037");
  assert.match(asked.pending[0].diff, /^-a␍\n-b␍\n\+a\n\+b$/m);
});

Deno.test("files are read, searched and written in the workspace's encoding", async () => {
  using p = acting([
    ["workspace.read", { path: "a.txt" }],
    ["workspace.search", { query: "日" }],
    patch("a.txt", "日", "日本"),
    ["workspace.write", { path: "b.txt", content: "本" }],
    patch("a.txt", "本", "é"),
  ], { config: { workspace: { encoding: "shift_jis" } }, files: { "a.txt": hex("93fa") } });
  const [read, found, , , refused] = (await p.calls(APPROVED)).map(({ output }) => output);
  assert.match(read, /^1\t日\n/);
  assert.match(found, /^a\.txt:1: 日$/m);
  assert.match(refused, /shift_jis, which lacks "é"/);
  const saved = ["a.txt", "b.txt"].map((name) => Deno.readFileSync(p.path(name)).toHex());
  assert.deepEqual(saved, ["93fa967b", "967b"]);
});

Deno.test("a patch's approval outlasts changes to other lines, and no change to its own", async () => {
  using p = acting([patch("c.js", "N = 3", "N = 5")], { files: { "c.js": "N = 3;\n" } });
  const run = await p.go([], { code: 3 });
  await p.ok(["agent", "approve", run.id]);
  p.write({ "c.js": "N = 30;\n" });
  await p.resume(run, [], { code: 3 });
  assert.equal(p.read("c.js"), "N = 30;\n");
  await p.ok(["agent", "approve", run.id]);
  p.write({ "c.js": "// above\nN = 30;\n// below\n" });
  await p.resume(run);
  assert.equal(p.read("c.js"), "// above\nN = 50;\n// below\n");
});

Deno.test("a line that changes while an approved patch waits for the lock is left alone", async () => {
  using p = acting([patch("c.js", "N = 3", "N = 5")], { files: { "c.js": "N = 3;\n" } });
  const held = Deno.createSync(p.path(".ctx-edit.tmp"));
  held.lockSync(true);
  const live = p.start(["agent", "run", "dev", "go", ...APPROVED]);
  const run = await until(async () => (await p.json(["agent", "history"]))[0]);
  await until(async () =>
    (await p.inspect(run)).events.some(({ type }) => type === "tool_started")
  );
  p.write({ "c.js": "N = 30;\n" });
  held.close();
  await live.done;
  assert.match((await p.inspect(run)).tool_invocations[0].output, /changed meanwhile/);
  assert.equal(p.read("c.js"), "N = 30;\n");
  assert.ok(!p.exists(".ctx-edit.tmp"));
});

Deno.test("runs of two workspaces that patch one file, one through a link, lose nothing", async () => {
  const counted = (side) => Array.from({ length: 40 }, (_, at) => `${side}${at};\n`);
  const calls = (path, side) =>
    counted(side).map((line) => patch(path, `END${side}`, `${line}END${side}`));
  using outer = acting(calls("link.txt", "A"));
  using inner = acting(calls("s.txt", "B"));
  outer.write({ "sub/s.txt": "ENDA\nfiller\nENDB\n" });
  Deno.renameSync(inner.path(".ctx"), outer.path("sub/.ctx"));
  Deno.symlinkSync("sub/s.txt", outer.path("link.txt"));
  await Promise.all([outer.go(APPROVED), inner.go(APPROVED, { cwd: outer.path("sub") })]);
  assert.equal(
    outer.read("sub/s.txt"),
    `${counted("A").join("")}ENDA\nfiller\n${counted("B").join("")}ENDB\n`,
  );
  assert.deepEqual(names(outer.path("sub")), [".ctx", "s.txt"]);
});

Deno.test("an edit that was cut short is settled by its hashes, and leaves nothing", async () => {
  using p = project({ f: "old" });
  const fence = fenceAt(p.root);
  const { planned: [{ edit }] } = await planEdit({ fence, change: { path: "f", content: "new" } });
  const steps = [stepOf(edit)];
  const settle = async () => {
    p.write({ ".ctx-edit.tmp": "ne", ".ctx-edit.tmp.1": "n" });
    const hashes = { path: "f", before: edit.before.hash, after: edit.after.hash };
    const state = await stepsLeft({ fence, changes: [hashes] });
    assert.deepEqual(names(p.root), ["f"]);
    return state ? ["after", "before"][state.length] : "other";
  };
  assert.equal(await settle(), "before");
  assert.equal(await applyEdit({ fence, steps }), true);
  assert.equal(await settle(), "after");
  p.write({ f: "mine" });
  assert.equal(await applyEdit({ fence, steps }), false);
  assert.equal(await settle(), "other");
});
