// A value keeps its column, and reads as it is shown.
import assert from "node:assert/strict";
import { extract } from "../../lib/retrieval/extract/formats.ts";
import { docx, latin1, paragraph, pdf, pptx, textOf, xlsx } from "./documents.ts";

Deno.test("a cell of an HTML table keeps its column", async () => {
  const cases = [
    ["<tr><td>a<td><td>X", "a\t\tX"],
    ["<tr><td><td>&nbsp;<td>X", "\t\tX"],
    ["<tr>\n<td>a</td>\n<td></td>\n<td>X</td>\n</tr>\n<tr><td>b", "\na\t\tX\n\n\n\nb"],
    ["<tr><td colspan=2>a<td>X", "a\t\tX"],
    ["<tr><td rowspan=2 colspan=2>a<td>b\n<tr><td>X\n<tr><td>c", "a\t\tb\n\t\tX\nc"],
    ["<tr><td>a<td rowspan=0>b\n<tr><td>c<td>X<tbody>\n<tr><td>d<td>e", "a\tb\nc\t\tX\nd\te"],
    ["<thead><tr><th rowspan=9>a</thead>\n<tbody><tr><td>b", "a\nb"],
    ["<tr><td>a<br>b\tc<p>d</p><td><pre>e\tf\ng</pre><td>h | i", "a b c d\te f g\th | i"],
    ["<tr><td><table><tr><td>a<td><td>b<tr><td>c</table><td>X", "[a | | b] [c]\tX"],
    ["<tr><td>a<td>b<tr><td><td>X", "a\tb ¶ \tX"],
    ['<tr><td>a<td><img alt="yes"><td colspan=x>b<td colspan=-1>c', "a\tyes\tb\tc"],
  ];
  for (const [rows, text] of cases) {
    assert.equal(await textOf(`<table>${rows}</table>`, "a.html"), `${text}\n`, rows);
  }
});

Deno.test("a table that lays out a page leaves its words on their lines", async () => {
  const page = `<table><tr><td>menu<td>\n<h1>Title</h1>${"\n<p>text".repeat(30)}\nlast</table>`;
  const lines = (await textOf(page, "a.html")).split("\n");
  assert.deepEqual([lines[0], lines[1], lines[32]], ["menu", "# Title", "last"]);
});

Deno.test("a cell of a Word or PowerPoint table keeps its column", async () => {
  const cell = (inside, properties = "") => `<w:tc><w:tcPr>${properties}</w:tcPr>${inside}</w:tc>`;
  const [a, x, empty] = [paragraph("a"), paragraph("X"), "<w:p/>"].map((it) => cell(it));
  const table = (...rows) => `<w:tbl>${rows.map((row) => `<w:tr>${row}</w:tr>`).join("")}</w:tbl>`;
  const broken = paragraph("a", "<w:r><w:br/><w:t>b</w:t><w:tab/><w:t>c</w:t></w:r>");
  const word = table(
    empty + empty + x,
    cell(paragraph("a"), '<w:gridSpan w:val="2"/>') + x,
    `<w:trPr><w:gridBefore w:val="2"/></w:trPr>${x}`,
    cell(broken + paragraph("d")) + cell("<w:p/>", "<w:vMerge/>") + x,
    `${cell(table(a + x, x))}${empty}<w:sdt><w:sdtContent>${x}</w:sdtContent></w:sdt>`,
  );
  assert.equal(
    await textOf(docx(word), "a.docx"),
    "\t\tX\na\t\tX\n\t\tX\na b c d\t\tX\n[a | X] [X]\t\tX\n",
  );
  const words = (text) => `<a:txBody><a:p><a:r><a:t>${text}</a:t></a:r></a:p></a:txBody>`;
  const slide = `<p:graphicFrame><a:tbl>
    <a:tr><a:tc gridSpan="2">${words("a")}</a:tc><a:tc hMerge="1"/><a:tc>${words("X")}</a:tc></a:tr>
    <a:tr><a:tc/><a:tc>${words("b")}</a:tc><a:tc/></a:tr></a:tbl></p:graphicFrame>`;
  assert.equal(await textOf(pptx(slide), "a.pptx"), "## Slide 1\n\na\t\tX\n\tb\n");
});

Deno.test("a cell of a sheet keeps its column", async () => {
  const rows = `<row><c r="A1"><v>1</v></c><c r="C1"><v>3</v></c></row>
    <row><c r="A2" s="0"/><c><v>2</v></c><c r="AB2"><v>28</v></c></row>
    <row><c t="inlineStr"><is><t>a\tb_x000D_\nc</t></is></c><c><f>SUM(A1:C1)</f></c></row>`;
  assert.equal(
    await textOf(xlsx(rows), "a.xlsx"),
    `## Sheet 1\n\n1\t\t3\n\t2${"\t".repeat(26)}28\na b c\t=SUM(A1:C1)\n`,
  );
});

Deno.test("a number reads as its sheet shows it", async () => {
  const cases = [
    [20, "0.39583333333333331", "09:30"],
    ["h:mm AM/PM", "0.75", "6:00 PM"],
    [9, "0.07000000000000001", "7%"],
    ["00000", "2134", "02134"],
    ["&quot;$&quot;#,##0.00", "-1234.5", "-$1,234.50"],
    [0, "0.30000000000000004", "0.3"],
    [0, "4006381333931", "4006381333931"],
    [";;;", "5", "5"],
    ["[[broken", "5", "5"],
    [14, "46082", "2026-03-01"],
    [22, "46082.5", "2026-03-01 12:00"],
    [14, "44620", "2026-03-01", 1],
    ["d mmm yyyy", "0", "1 Jan 1904", 1],
    [46, "1.5", "36:00:00", 1],
  ];
  for (const [format, stored, shown, date1904 = 0] of cases) {
    const [id, code] = typeof format === "number" ? [format, "0"] : [164, format];
    const file = xlsx(`<row><c s="1"><v>${stored}</v></c></row>`, {
      "xl/workbook.xml": `<workbookPr date1904="${date1904}"/>`,
      "xl/styles.xml": `<numFmts><numFmt numFmtId="164" formatCode="${code}"/></numFmts>
        <cellStyleXfs><xf numFmtId="9"/></cellStyleXfs>
        <cellXfs><xf numFmtId="0"/><xf numFmtId="${id}"/></cellXfs>`,
    });
    assert.equal(await textOf(file, "a.xlsx"), `## Sheet 1\n\n${shown}\n`);
  }
});

Deno.test("a superscript does not join its base", async () => {
  const pages = [
    ["10<sup>6</sup> and 10<sup>-<i>1</i>2</sup>", "10^6 and 10^-12"],
    ["2<sup>n+1</sup>, 2<sup>2<sup>n</sup></sup>, 10<sup>6</sup>x", "2^(n+1), 2^(2^n), 10^(6)x"],
    ['10<span style="vertical-align: super">6</span>', "10^6"],
    ["H<sub>2</sub>O, 101<sub>2</sub>, 1<sup>st</sup>, a<sup>[1]</sup>", "H2O, 101_2, 1st, a[1]"],
    ["<math><msup><mn>10</mn><mn>6</mn></msup></math>", "10^6"],
    ["<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>", "(1)/(2)"],
  ];
  for (const [html, text] of pages) assert.equal(await textOf(html, "a.html"), `${text}\n`);
  const run = (properties, text) => `<r>${properties}<t>${text}</t></r>`;
  const runs = (properties) => run("", "10") + run(properties, "1") + run(properties, "2");
  const up = '<rPr><vertAlign val="superscript"/></rPr>';
  const files = {
    "a.docx": docx(paragraph(runs(up))),
    "a.pptx": pptx(`<a:p>${runs('<a:rPr baseline="30000"/>')}</a:p>`),
    "a.xlsx": xlsx('<row><c t="s"><v>0</v></c></row>', {
      "xl/sharedStrings.xml": `<si>${runs(up)}</si>`,
    }),
    "a.pdf": pdf(latin1("BT /F1 12 Tf 50 700 Td (10) Tj /F1 8 Tf 13.4 4 Td (12) Tj ET")),
  };
  for (const [name, file] of Object.entries(files)) {
    assert.match(await textOf(file, name), /^10\^12$/m, name);
  }
});

Deno.test("a page is decoded as it declares, else as configured, else as UTF-8", async () => {
  const cases = [
    ["a.html", '<meta charset="shift_jis">\x93\xfa\x96\x7b', "windows-1251", "日本\n"],
    [
      "a.html",
      '<meta http-equiv=content-type content="text/html;charset=latin1">\xe9',
      undefined,
      "é\n",
    ],
    ["a.html", '\xef\xbb\xbf<meta charset="latin1">\xc3\xa9', undefined, "é\n"],
    ["a.html", "<p>\xe4\xe0", "windows-1251", "да\n"],
    ["a.html", "<p>\xc3\xa9", undefined, "é\n"],
    ["a.xml", '<?xml version="1.0" encoding="ISO-8859-1"?><a>\xe9</a>', undefined, "<a>é</a>"],
  ];
  for (const [name, bytes, configured, end] of cases) {
    const { text, fault } = await extract(latin1(bytes), name, 1e6, configured);
    assert.deepEqual([text.slice(-end.length), fault], [end, undefined], bytes);
  }
  assert.match((await extract(latin1("<p>caf\xe9"), "a.html", 1e6)).fault, /line 1 .* not UTF-8/);
});

Deno.test("a cell of a PDF's table keeps its column", async () => {
  const rows = [
    { 50: "Stock of the whole warehouse, as it was counted" },
    { 150: "Expected", 250: "Actual", 400: "Note" },
    { 50: "Bolts", 150: "450", 400: "long-" },
    { 400: "term" },
    { 50: "Nuts", 320: "289" },
    { 50: "Washers and rings of steel", 320: "7", 400: "ok" },
    { 50: "Signed", 300: "Ada" },
  ];
  rows.splice(6, 0, ...Array(4).fill({ 50: "Prose." }));
  for (const place of [(x, y) => `1 0 0 1 ${x} ${700 - y}`, (x, y) => `0 1 -1 0 ${50 + y} ${x}`]) {
    const cells = rows.flatMap((row, i) =>
      Object.entries(row).map(([x, text]) => `${place(x, i * 14)} Tm (${text}) Tj`)
    );
    const text = await textOf(pdf(latin1(`BT /F1 12 Tf ${cells.join(" ")} ET`)), "a.pdf");
    assert.deepEqual(text.split("\n").slice(0, 10), [
      "Stock of the whole warehouse, as it was counted",
      "\tExpected\tActual\tNote",
      "Bolts\t450\t\tlongterm",
      "Nuts\t\t289",
      "Washers and rings of steel\t\t7\tok",
      ...Array(4).fill("Prose."),
      "Signed Ada",
    ]);
  }
});
