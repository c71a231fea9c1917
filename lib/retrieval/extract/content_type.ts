import { own } from "../../base/json.ts";

const OFFICE = "application/vnd.openxmlformats-officedocument";

export const NOTEBOOK = "application/x-ipynb+json";

const BY_EXTENSION: Record<string, string> = {
  md: "text/markdown",
  mdx: "text/markdown",
  markdown: "text/markdown",
  rst: "text/x-rst",
  html: "text/html",
  htm: "text/html",
  xhtml: "text/html",
  json: "application/json",
  ipynb: NOTEBOOK,
  csv: "text/csv",
  pdf: "application/pdf",
  docx: `${OFFICE}.wordprocessingml.document`,
  pptx: `${OFFICE}.presentationml.presentation`,
  xlsx: `${OFFICE}.spreadsheetml.sheet`,
};

/** The extension of a path in lower case, without its dot; empty when it has none. */
export function extensionOf(path: string): string {
  return /\.(\w+)$/.exec(path)?.[1]?.toLowerCase() ?? "";
}

/** A path's extension, with a template or a file with macros (`dotx`, `xlsm`) as its plain kind. */
export function formatOf(path: string): string {
  const extension = extensionOf(path);
  if (/^do[ct][xm]$/.test(extension)) return "docx";
  if (/^p(pt|ps|ot)[xm]$/.test(extension)) return "pptx";
  return /^xl[st][xm]$/.test(extension) ? "xlsx" : extension;
}

export function contentTypeOf(path: string): string {
  return own(BY_EXTENSION, formatOf(path)) ?? "text/plain";
}

/** How a data file escapes characters: by backslashes anywhere or in quotes only, or as XML does. */
export type Escaping = "backslashes" | "quoted" | "entities";

const ESCAPINGS: [RegExp, Escaping][] = [
  [/^(json[5cl]?|ndjson|geojson|jsonld|webmanifest|arb|har|properties)$/, "backslashes"],
  [/^(ya?ml|toml|pot?|strings|xcstrings)$/, "quoted"],
  [
    /^(xml|xsd|xslt?|rss|atom|svg|plist|res[xw]|xlf|xliff|tmx|xaml|wsdl|opml|kml|gpx|dita|bpmn|graphml)$/,
    "entities",
  ],
];

export function escapingOf(path: string): Escaping | undefined {
  const extension = extensionOf(path);
  return ESCAPINGS.find(([extensions]) => extensions.test(extension))?.[1];
}

/** Whether what is indexed of a file is always its own text, character for character. */
export function isVerbatim(path: string): boolean {
  const type = contentTypeOf(path);
  return !isPacked(type) && type !== "text/html" && type !== NOTEBOOK && !escapingOf(path);
}

/** Whether a type is PDF or one of Office's. */
export function isPacked(contentType: string): boolean {
  return contentType === "application/pdf" || contentType.startsWith(OFFICE);
}

/** Whether a document is cut at headings, rather than at declarations as code is. */
export function isProse(path: string, contentType: string): boolean {
  if (contentType === "text/plain") return /^(txt|adoc|)$/.test(extensionOf(path));
  return contentType !== "application/json";
}
