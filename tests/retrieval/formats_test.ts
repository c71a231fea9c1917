import assert from "node:assert/strict";
import { join } from "node:path";
import { strToU8 } from "fflate";
import { denoDir } from "../support/machine.ts";
import { project, ROOT, until } from "../support/project.ts";
import { latin1, pdf, rels, textOf, zip } from "./documents.ts";
import { indexed, PROJECT_SOURCE } from "./support.ts";

const DOCX = zip({
  "word/document.xml": `<w:document><w:body>
    <w:p><w:pPr><w:pStyle w:val="Heading2"/></w:pPr><w:r><w:t>Plan</w:t></w:r></w:p>
    <w:p><w:r><w:t>Wal</w:t></w:r><w:r><w:t>rus &amp; co</w:t><w:tab/><w:t>met</w:t></w:r>
      <w:del><w:r><w:delText>struck</w:delText></w:r></w:del></w:p>
    <w:tbl><w:tr><w:tc><w:p><w:r><w:t>a</w:t></w:r></w:p></w:tc><w:tc><w:p><w:r><w:t>b</w:t></w:r></w:p></w:tc></w:tr></w:tbl>
    </w:body></w:document>`,
});
const PPTX = zip({
  "ppt/presentation.xml":
    '<p:sldIdLst><p:sldId id="9" r:id="r1"/><p:sldId id="8" r:id="r0"/></p:sldIdLst>',
  "ppt/_rels/presentation.xml.rels": rels(["slides/slide1.xml", "slides/slide2.xml"]),
  "ppt/slides/slide1.xml": "<a:p><a:t>Pelican</a:t></a:p>",
  "ppt/slides/slide2.xml": "<a:p><a:t>Opening</a:t></a:p>",
  "ppt/slides/_rels/slide2.xml.rels": rels(["../notesSlides/notesSlide1.xml"]),
  "ppt/notesSlides/notesSlide1.xml": "<a:p><a:t>Smile</a:t></a:p>",
});
const XLSX = zip({
  "xl/workbook.xml": '<sheets><sheet name="Costs" r:id="r0"/></sheets>',
  "xl/_rels/workbook.xml.rels": rels(["/xl/worksheets/sheet1.xml"]),
  "xl/sharedStrings.xml": "<sst><si><r><t>Ot</t></r><r><t>ter</t></r></si></sst>",
  "xl/styles.xml": '<s><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></s>',
  "xl/worksheets/sheet1.xml": `<sheetData><row><c t="s"><v>0</v></c><c><f>1+1</f><v>2</v></c>
    <c s="1"><v>46082</v></c><c t="inlineStr"><is><t>note</t></is></c></row></sheetData>`,
});

Deno.test("each format is found by its words, and a file that cannot be read is named", async () => {
  using p = indexed({
    "a.pdf": pdf(latin1("BT /F1 12 Tf 50 700 Td (Her-) Tj 0 -14 Td (on habits) Tj ET")),
    "a.docx": DOCX,
    "a.pptx": PPTX,
    "A.XLSX": XLSX,
    "a.html": "<title>Zoo</title><p>Gir<b>affe</b></p>",
    "utf16.txt": latin1("\xff\xfe" + "Élan".replace(/./g, "$&\0")),
    "bad.pdf": "%PDF-1.4 cut short",
    "bad.docx": "no zip",
    "blank.pdf": pdf(latin1("")),
  });
  const { stdout, stderr } = await p.ok(["sync"]);
  assert.equal(stdout, "filesystem:project: 6 added, 3 skipped\n");
  assert.match(
    stderr,
    /^ {2}skipped bad.docx: .*\n {2}skipped bad.pdf: .*\n {2}skipped blank.pdf: .*OCR.*\n$/,
  );
  const found = { heron: "a.pdf", walrus: "a.docx", pelican: "a.pptx", otter: "A.XLSX" };
  const texts = { giraffe: "a.html", elan: "utf16.txt" };
  for (const [word, path] of Object.entries({ ...found, ...texts })) {
    assert.deepEqual(await p.find(word), [path]);
  }
  assert.equal((await p.search("heron"))[0].title, "Field guide");
});

Deno.test("Office files keep their order, headings, tables and dates", async () => {
  assert.equal(await textOf(DOCX, "a.docx"), "## Plan\n\nWalrus & co met\n\na\tb\n");
  assert.equal(
    await textOf(PPTX, "a.pptx"),
    "## Slide 1\n\nOpening\n\nSmile\n\n## Slide 2\n\nPelican\n",
  );
  assert.equal(await textOf(XLSX, "a.xlsx"), "## Costs\n\nOtter\t2\t2026-03-01\tnote\n");
});

Deno.test("the text of HTML stays on the lines that it has in the file", async () => {
  const html =
    `<html><head><style>\np { color: red }\n</style></head>\r\n<h2\nid="x">Fish &amp; chips</h2>
<script>let hidden</script><!-- a\ncomment --><ul><li>one</li><li>two&#10;three
 four</li></ul><pre>a\n  b</pre>`;
  const expected = "\n\n\n\n## Fish & chips\n\none two three\nfour a\n  b\n";
  assert.equal(await textOf(strToU8(html), "a.html"), expected);
});

Deno.test("files that expand without bound are refused", async () => {
  const digits = Array.from({ length: 40_000 }, (_, i) => Math.sin(i)).join();
  const declared = zip({ "word/document.xml": digits });
  const entry = declared.findLastIndex((_, i) => String(declared.slice(i, i + 4)) === "80,75,1,2");
  new DataView(declared.buffer).setUint32(entry + 24, 2.1e8, true);
  await assert.rejects(textOf(declared, "a.docx"), /expands to more than/);
  const repeated = zip({
    "xl/sharedStrings.xml": `<si><t>${"x".repeat(10_000)}</t></si>`,
    "xl/worksheets/sheet1.xml": '<row><c t="s"><v>0</v></c></row>'.repeat(1000),
  });
  await assert.rejects(textOf(repeated, "a.xlsx"), /longer than the limit/);
  const zeros = new Blob(Array(21).fill(new Blob([new Uint8Array(1e7)]))).stream();
  const deflated = await new Response(zeros.pipeThrough(new CompressionStream("deflate"))).bytes();
  await assert.rejects(textOf(pdf(deflated), "a.pdf"), /expands to more than/);
});

Deno.test("a file over max_extract_bytes is skipped until the limit is raised", async () => {
  using p = indexed({ "big.md": "word ".repeat(30) }, `${PROJECT_SOURCE}max_extract_bytes = 100`);
  assert.equal((await p.sync())[0].skipped[0].reason, "150 bytes; the limit is 100");
  p.write({ ".ctx/config.toml": PROJECT_SOURCE });
  assert.equal((await p.sync())[0].added, 1);
});

Deno.test("a file that is synced the moment it is written is not stale", async () => {
  using p = indexed({ "a.html": "<p>first</p>" });
  await p.sync();
  p.write({ "a.html": "<p>second</p>" });
  await p.sync();
  assert.equal((await p.search("second"))[0].stale, false);
});

/** A PDF of 7 KB in which each of 40 forms draws the next one twice. */
function endlessPdf() {
  const stream = (keys, content) =>
    `<< ${keys} /Length ${content.length} >>\nstream\n${content}\nendstream`;
  const resources = (next) =>
    `/Resources << /Font << /F << /Subtype /Type1 /BaseFont /Helvetica >> >> /XObject << /X ${next} 0 R >> >>`;
  const form = (i) =>
    stream(
      `/Subtype /Form /BBox [0 0 9 9] ${resources(i + 6)}`,
      i < 39 ? "/X Do /X Do" : "BT /F 9 Tf (a) Tj ET",
    );
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
    `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 9 9] /Contents 4 0 R ${resources(5)} >>`,
    stream("", "/X Do"),
    ...Array.from({ length: 40 }, (_, i) => form(i)),
  ].map((object, i) => `${i + 1} 0 obj\n${object}\nendobj\n`);
  return latin1(`%PDF-1.4\n${objects.join("")}trailer\n<< /Root 1 0 R >>\n%%EOF`);
}

Deno.test("a file that takes too long to read is given up", async () => {
  const reader = import.meta.resolve("../../lib/retrieval/extract/mod.ts");
  using p = project({
    "a.pdf": endlessPdf(),
    "a.html": "<b>x".repeat(1e5) + "</i>".repeat(1e5),
    // In a process of its own, because only an exit ends the threads that are given up.
    "host.js": `import { TextReader } from "${reader}";
      const reader = new TextReader(1);
      for (const path of ["a.pdf", "a.html"]) {
        await reader.read(Deno.readFileSync(path), path, 1e6).catch((e) => console.log(e.message));
      }
      Deno.exit();`,
  });
  const args = ["run", "-A", "--config", join(ROOT, "deno.json"), "host.js"];
  const { stdout } = await p.ok(args, { bin: Deno.execPath(), env: { DENO_DIR: denoDir() } });
  assert.equal(stdout, "reading it takes more than 1 s\n".repeat(2));
});

Deno.test("Ctrl-C ends a sync that is reading such a file, which is then not noted as bad", async () => {
  using p = indexed({ "a.pdf": endlessPdf() });
  const sync = p.start(["sync"]);
  await until(() => p.exists(".ctx/data/ctx.sqlite-wal"));
  sync.kill("SIGINT");
  assert.equal((await sync.done).code, 130);
  assert.equal((await p.json(["stats"])).skipped, 0);
});

Deno.test("a name that is not UTF-8 is counted and named", {
  ignore: Deno.build.os !== "linux",
}, async () => {
  using p = indexed({ "~$open.docx": "the lock of a document that is open in Word" });
  const script = `n=$(printf 'caf\\351'); mkdir "$n"; echo a > "$n/a.md"; echo b > "$n.md"`;
  await p.ok(["-c", script], { bin: "sh" });
  const reason = "its name is not UTF-8; rename it";
  assert.deepEqual((await p.sync())[0].skipped, [
    { source_id: "caf\ufffd/", reason },
    { source_id: "caf\ufffd.md", reason },
  ]);
});
