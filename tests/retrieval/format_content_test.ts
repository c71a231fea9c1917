// All that a document says is found by its words, and what cannot be read is named.
import assert from "node:assert/strict";
import { join } from "node:path";
import { documentText } from "../../lib/retrieval/extract/mod.ts";
import { withoutEscapes } from "../../lib/retrieval/extract/plain.ts";
import { RELEASE_FLAGS } from "../../lib/sandbox/release_flags.ts";
import { denoDir } from "../support/machine.ts";
import { project, ROOT } from "../support/project.ts";
import { docx, paragraph, pdfOf, pptx, rels, textOf, xlsx } from "./documents.ts";
import { indexed, PROJECT_SOURCE } from "./support.ts";

const points = (...values) =>
  values.map((v, i) => v === null ? "" : `<c:pt idx="${i}"><c:v>${v}</c:v></c:pt>`).join("");
const words = (text) => `<a:p><a:r><a:t>${text}</a:t></a:r></a:p>`;
const series = (name, values) =>
  `<c:ser><c:tx><c:strRef>${points(name)}</c:strRef></c:tx><c:cat>${
    points("North", "South")
  }</c:cat>
  <c:val><c:numCache><c:formatCode>0%</c:formatCode>${
    points(...values)
  }</c:numCache></c:val></c:ser>`;
const DRAWINGS = {
  "x/chart.xml": `<c:chartSpace><c:title><c:tx><c:rich>${words("Share")}</c:rich></c:tx></c:title>
    ${series("Tea", [0.07, 0.5])}${series("Mate", [null, 1])}</c:chartSpace>`,
  "x/data.xml": `<dgm:ptLst><dgm:pt><dgm:t>${words("Brew")}</dgm:t></dgm:pt></dgm:ptLst>`,
};
const DRAWN = "[chart: Share]\n\n\tTea\tMate\nNorth\t7%\nSouth\t50%\t100%\n\nBrew\n";

Deno.test("charts and SmartArt are read in each Office format", async () => {
  const frames = '<c:chart r:id="r0"/><dgm:relIds r:dm="r1"/>';
  const parts = (name) => ({ ...DRAWINGS, [name]: rels(["/x/chart.xml", "/x/data.xml"]) });
  const word = docx(
    paragraph(`<w:drawing>${frames}</w:drawing>`),
    parts("word/_rels/document.xml.rels"),
  );
  assert.equal(await textOf(word, "a.docm"), DRAWN);
  const frame = `<graphicFrame>${frames}</graphicFrame>`;
  const deck = pptx(frame, parts("ppt/slides/_rels/slide1.xml.rels"));
  assert.equal(await textOf(deck, "a.pptx"), `## Slide 1\n\n${DRAWN}`);
  const book = xlsx("", {
    ...parts("x/_rels/drawing.xml.rels"),
    "xl/worksheets/_rels/sheet1.xml.rels": rels(["drawing /x/drawing.xml", "comments /x/c.xml"]),
    "x/drawing.xml": frame,
    "x/c.xml": '<comment ref="B2"><text><t>Check</t></text></comment>',
  });
  assert.equal(await textOf(book, "a.xlsx"), `## Sheet 1\n\n[comment on B2] Check\n\n${DRAWN}`);
});

Deno.test("Word's equations, symbols, text boxes, notes and list numbers are read", async () => {
  const math = (name, text) => `<m:${name}><m:r><m:t>${text}</m:t></m:r></m:${name}>`;
  const box = `<w:drawing><w:txbxContent>${paragraph("Boxed")}</w:txbxContent></w:drawing>`;
  const item = (level, text) =>
    paragraph(
      `<w:pPr><w:numPr><w:ilvl w:val="${level}"/><w:numId w:val="1"/></w:numPr></w:pPr>`,
      text,
    );
  const level = (i, format, text) =>
    `<w:lvl w:ilvl="${i}"><w:numFmt w:val="${format}"/><w:lvlText w:val="${text}"/></w:lvl>`;
  const file = docx(
    paragraph('<w:pPr><w:pStyle w:val="Titre1"/></w:pPr>', "Dose") +
      paragraph(`<m:oMath><m:f>${math("num", "a+1")}${math("den", "2b")}</m:f>
        <m:sSup>${math("e", "𝑥")}${math("sup", "2")}</m:sSup></m:oMath>`) +
      paragraph("5 ", '<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>', "g") +
      paragraph(
        "Wal",
        `<mc:AlternateContent><mc:Choice>${box}</mc:Choice><mc:Fallback>${box}</mc:Fallback></mc:AlternateContent>`,
        "rus",
        '<w:r><w:footnoteReference w:id="2"/></w:r><w:moveFrom><w:r><w:t>gone</w:t></w:r></w:moveFrom>',
      ) + item(0, "one") + item(1, "sub") + item(0, "two") + item(1, "sub"),
    {
      "word/_rels/document.xml.rels": rels(["styles styles.xml", "numbering numbering.xml"]),
      "word/styles.xml": '<w:style w:styleId="Titre1"><w:name w:val="heading 1"/></w:style>',
      "word/numbering.xml": `<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>
        <w:abstractNum w:abstractNumId="0">${level(0, "upperRoman", "%1.")}${
        level(1, "lowerLetter", "%1.%2")
      }</w:abstractNum>`,
      "word/footnotes.xml": `<w:footnote w:id="2">${paragraph("Arctic")}</w:footnote>`,
      "word/comments.xml": `<w:comment w:author="QA">${paragraph("Sure?")}</w:comment>`,
      "word/header1.xml": paragraph("Draft"),
    },
  );
  assert.deepEqual((await textOf(file, "a.docx")).trimEnd().split("\n\n"), [
    "# Dose",
    "(a+1)/(2b) x^2",
    "5 μg",
    "Walrus[footnote 2]",
    "Boxed",
    "I. one",
    "I.a sub",
    "II. two",
    "II.a sub",
    "Draft",
    "[comment by QA] Sure?",
    "[footnote 2] Arctic",
  ]);
});

Deno.test("a slide has its comments and its layout's words, but not the layout's prompts", async () => {
  const deck = pptx(words("Body"), {
    "ppt/slides/_rels/slide1.xml.rels": rels(["comments /c.xml", "slideLayout /l.xml"]),
    "c.xml": "<p:cm><p:text>Shorten</p:text></p:cm>",
    "l.xml": `<p:sp><p:ph/>${words("Click to add")}</p:sp><p:sp>${words("Internal")}</p:sp>`,
  });
  assert.equal(
    await textOf(deck, "a.pptx"),
    "## Slide 1\n\nBody\n\n[comment] Shorten\n\nInternal\n",
  );
});

Deno.test("a PDF's fields and comments are read, and its broken words mended", async () => {
  const annotations = [
    "/Subtype /Widget /FT /Tx /T (f1) /TU (City) /V (Oslo)",
    "/Subtype /Widget /FT /Tx /T (empty)",
    "/Subtype /Widget /FT /Ch /T (Size) /Opt [[(2) (Large)]] /V (2)",
    "/Subtype /Widget /FT /Btn /T (Agreed) /V /Yes /AP << /N << /Yes 1 /Off 1 >> >>",
    "/Subtype /Text /Contents (Ask legal)",
  ];
  const lines = [
    "example, long-term: exam-",
    "ple, long-",
    "term, non-",
    "English, well-",
    "known",
  ];
  assert.equal(
    await textOf(pdfOf(lines, { annotations }), "a.pdf"),
    "example, long-term: example, long-term, non-English, wellknown\n[comment] Ask legal\n" +
      "City: Oslo\nSize: Large\nAgreed: Yes\n[hyphenated: well-known]\n",
  );
});

Deno.test("escapes are written out, and every line stays where it is", async () => {
  const cases = {
    "a.json": [
      String.raw`{"a": "Z\u00fcrich\nlake \ud83d\ude00\u000a", "b": "C:\\new\\u0041 \"x\" a\/b"}`,
      String.raw`{"a": "Zürich lake 😀 ", "b": "C:\\new\\u0041 \"x\" a/b"}`,
    ],
    "a.properties": ["a=\\u65e5\\u672c \\\n  b", "a=日本 \\\n  b"],
    "a.yaml": ["a: \"caf\\xE9\"\nb: 'C:\\new'", "a: \"café\"\nb: 'C:\\new'"],
    "a.xml": ["<a>caf&#233; &amp;lt;&#10;&eacute;\n&own;</a>", "<a>café &lt; é\n&own;</a>"],
    "a.toml": ['a = """\n\\u00e9"""', 'a = """\né"""'],
    "long.yml": [`# 5"\na: "${"b\\n".repeat(5e5)}"`, `# 5"\na: "${"b ".repeat(5e5)}"`],
    "a.js": ['"\\u00fc"', '"\\u00fc"'],
  };
  for (const [name, [file, text]] of Object.entries(cases)) {
    assert.equal(await withoutEscapes(file, name), text);
  }
});

const NOTEBOOK = {
  cells: [
    { cell_type: "markdown", source: ["# Cohorts\n", "![](data:image/png;base64,QUJD)"] },
    {
      cell_type: "code",
      outputs: [
        { data: { "image/png": "QUJD".repeat(50_000), "text/plain": ["<Figure>"] } },
        { text: ["10%\r100%\n"] },
        { data: { "text/html": ["<b>Zebra</b>"], "text/plain": ["<HTML object>"] } },
        { traceback: ["\x1b[31mKeyError\x1b[0m"] },
      ],
      source: ["import os\n", 'plot("a")'],
    },
  ],
};

Deno.test("a notebook gives its cells and text output, on the lines that they have", async () => {
  const file = JSON.stringify(NOTEBOOK, null, 1);
  const lines = (await textOf(file, "a.ipynb")).split("\n");
  const expected = [
    "# Cohorts",
    "![](data:image/png;base64,…)",
    "<Figure>",
    "100%",
    "Zebra",
    "KeyError",
    "import os",
    'plot("a")',
  ];
  assert.deepEqual(lines.filter(Boolean), expected);
  for (const word of ["Cohorts", "Zebra", "import os"]) {
    const lineIn = (lines) => lines.findIndex((line) => line.includes(word));
    assert.equal(lineIn(lines), lineIn(file.split("\n")));
  }
  assert.match(await textOf(JSON.stringify(NOTEBOOK), "a.ipynb"), /^import os\nplot.*\n<Figure>$/m);
});

Deno.test("a sync finds such text, and names what it could not read", async () => {
  using p = indexed({
    "a.json": '{\n"city": "Z\\u00fcrich"}',
    "a.ipynb": JSON.stringify(NOTEBOOK),
    "b.ipynb": "<<<<<<< HEAD",
    "a.pdf": pdfOf(["well-", "known"], { blankPage: true }),
    "a.docx": docx(paragraph("See", '<w:object><o:OLEObject ProgID="Visio.Drawing"/></w:object>')),
  });
  const { stderr } = await p.ok(["sync"]);
  assert.match(stderr, /skipped b.ipynb: it is not valid JSON/);
  assert.match(stderr, /a.docx: not read: an embedded Visio.Drawing/);
  assert.match(stderr, /a.pdf: not read: page 2, which has no text/);
  for (const [word, path] of [["zurich", "a.json"], ["zebra", "a.ipynb"], ["known", "a.pdf"]]) {
    const [hit] = await p.search(word);
    assert.deepEqual([hit.source_id, hit.stale], [path, false]);
  }
});

Deno.test("documentText reads one file within its limits", async () => {
  const file = docx(paragraph("Walrus"));
  const { signal } = new AbortController();
  assert.equal(await documentText(file, "a.docx", { signal }), "Walrus\n");
  await assert.rejects(documentText(file, "a.docx", { signal, maxLength: 3 }), /longer than/);
  const stop = new AbortController();
  const stopped = documentText(file, "a.docx", { signal: stop.signal });
  stop.abort(new Error("enough"));
  await assert.rejects(stopped, /enough/);
});

Deno.test("a secret is hidden whether it holds an escape or is spelled with one", async () => {
  const model =
    '[models.default]\nprovider = "openai"\nmodel = "m"\napi_key_env = "OPENAI_API_KEY"\n';
  using p = indexed(
    { "a.properties": "key=walrus\\tpelican", "a.xml": "<key>&#119;alrus\\tpelican</key>" },
    `${PROJECT_SOURCE}\n${model}`,
  );
  await p.ok(["sync"], { env: { OPENAI_API_KEY: "walrus\\tpelican" } });
  assert.deepEqual(
    JSON.parse((await p.ok(["export"])).stdout).documents.map(({ body }) => body).sort(),
    ["<key>[redacted:OPENAI_API_KEY]</key>", "key=[redacted:OPENAI_API_KEY]"],
  );
});

Deno.test("a picture with no description leaves a mark, which alone is no text", async () => {
  const picture = paragraph("<w:drawing><a:blip/></w:drawing>");
  assert.equal(await textOf(docx(paragraph("See") + picture), "a.docx"), "See\n\n[image]\n");
  await assert.rejects(textOf(docx(picture), "a.docx"), /needs OCR/);
});

Deno.test("under ctx's flags the parsers' Worker has no permissions; a host needs no flag", async () => {
  const url = (path) => import.meta.resolve(`../../lib/${path}`);
  using p = project({
    // Stands in for the parsers, in a Worker that has the options which they would have had.
    "probe.js": `onmessage = () => postMessage({
      text: ["read", "write", "net", "run", "env", "sys"]
        .filter((name) => Deno.permissions.querySync({ name }).state === "granted").join(),
    });`,
    "host.js": `import { TextReader } from "${url("retrieval/extract/mod.ts")}";
      globalThis.Worker = class extends Worker {
        constructor(_, options) { super(import.meta.resolve("./probe.js"), options); }
      };
      using reader = new TextReader();
      console.log((await reader.read(new Uint8Array(), "a.docx", 1e6)).text);`,
  });
  const { imports } = JSON.parse(Deno.readTextFileSync(join(ROOT, "deno.json")));
  p.write({
    "deno.json": JSON.stringify({ imports }),
    "deno.lock": Deno.readFileSync(join(ROOT, "deno.lock")),
  });
  const granted = async (flags) => {
    const options = { bin: Deno.execPath(), env: { DENO_DIR: denoDir() } };
    return (await p.ok(["run", ...flags, "host.js"], options)).stdout;
  };
  assert.equal(await granted(RELEASE_FLAGS), "\n");
  assert.equal(await granted(["--allow-read", "--allow-env"]), "read,env\n");
});
