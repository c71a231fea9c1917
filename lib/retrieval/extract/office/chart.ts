import { childOf, findAll, valueOf, type XmlElement } from "../../xml.ts";
import { flat, rowText } from "../table.ts";
import { numberShower } from "./number_format.ts";

/** The most points that a sheet can give one series. */
const MAX_POINTS = 1_048_576;
/** The most cells in a chart's table, which has a row for each point of any series. */
const MAX_CELLS = 2_000_000;

/** The values that a chart has cached for one of a series' names, categories or numbers. */
function pointsOf(source: XmlElement | undefined, from1904: boolean): string[] {
  const values: string[] = [];
  const levels = findAll(source, "lvl");
  // Categories in several levels are stored from the innermost out.
  for (const level of levels.length > 0 ? levels.reverse() : [source]) {
    const code = findAll(level, "formatCode")[0]?.text ?? level?.attributes.formatCode;
    const show = code === undefined ? String : numberShower(code, from1904);
    for (const point of findAll(level, "pt")) {
      const at = Number(point.attributes.idx);
      const value = show((childOf(point, "v") ?? point).text);
      if (at < MAX_POINTS) values[at] = values[at] ? `${values[at]} / ${value}` : value;
    }
  }
  return values;
}

/** The rows of a chart's data, a point to a row. Series with the same categories share a table. */
function tablesOf(chart: XmlElement): string[] {
  const from1904 = /^(1|true)$/.test(valueOf(chart, "date1904") ?? "");
  const tables = new Map<string, { name: string; points: string[] }[]>();
  // Charts of the kinds added in 2016, such as a waterfall, keep their data apart from the series.
  const stored = new Map(findAll(chart, "data").map((data) => [data.attributes.id, data]));
  for (const series of [...findAll(chart, "ser"), ...findAll(chart, "series")]) {
    const sources = (stored.get(valueOf(series, "dataId") ?? "") ?? series).children;
    const columns = (names: RegExp) =>
      sources.filter(({ name }) => names.test(name)).map((it) => pointsOf(it, from1904));
    const categories = columns(/^(cat|xVal|strDim)$/)[0] ?? [];
    const key = JSON.stringify(Object.entries(categories));
    if (!tables.has(key)) tables.set(key, [{ name: "", points: categories }]);
    const name = findAll(childOf(series, "tx"), "v").map(({ text }) => text).join(" ");
    const values = columns(/^(val|yVal|bubbleSize|numDim)$/);
    for (const points of values.length > 0 ? values : [[]]) tables.get(key)!.push({ name, points });
  }
  return [...tables.values()].map((columns) => {
    const filled = new Set(columns.flatMap(({ points }) => Object.keys(points).map(Number)));
    if (filled.size * columns.length > MAX_CELLS) throw new Error("a chart has too many points");
    const rows = [...filled].sort((a, b) => a - b)
      .map((at) => columns.map(({ points }) => points[at] ?? ""));
    return [columns.map(({ name }) => name), ...rows].map(rowText).filter(Boolean).join("\n");
  });
}

/** A chart's titles and labels, then its data. `textOf` reads an element's paragraphs. */
export function chartText(chart: XmlElement, textOf: (element: XmlElement) => string): string {
  const cached = findAll(chart, "title").flatMap((title) => findAll(title, "v"));
  const labels = [...findAll(chart, "rich").map(textOf), ...cached.map(({ text }) => text)];
  const caption = labels.map(flat).filter(Boolean).join("; ");
  return [`[chart${caption && `: ${caption}`}]`, ...tablesOf(chart)].filter(Boolean).join("\n\n");
}
