// The one HTML document that the console serves, and that a report is.
import { sha256Hex } from "../../base/hash.ts";
import { withLf } from "../../base/text.ts";
import { STYLES } from "./assets.ts";
import { pageScript } from "./page_script.ts";
import type { Report } from "./shapes.ts";

const CREDIT = "/*! Includes Preact. Copyright (c) 2015-present Jason Miller. MIT License. */";

const ICON = encodeURIComponent(
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16" stroke-width="3" ' +
    'stroke-linecap="round"><path d="M2 3h6" stroke="#7c6be8"/><path d="M6 8h5" ' +
    'stroke="#1d9a9a"/><path d="M10 13h4" stroke="#d99a1c"/></svg>',
);

function allowing(text: string): string {
  return `'sha256-${Uint8Array.fromHex(sha256Hex(text)).toBase64()}'`;
}

function dataElement(id: string, value: unknown): string {
  // Without a "<", nothing in the data can end its element.
  const json = JSON.stringify(value).replaceAll("<", "\\u003c");
  return `<script type="application/json" id="${id}">${json}</script>`;
}

/** A document, and the content security policy that it carries. */
export interface Page {
  html: string;
  policy: string;
}

/** The live page, which holds no data, or with `report` a file that holds all of it. */
export function renderPage(report?: Report): Page {
  const script = `${CREDIT}\n${pageScript(report ? "report" : "console")}`;
  // A browser hashes what it parsed, and parsing turns CRLF into LF.
  const style = withLf(STYLES.join("\n"));
  const policy = [
    "default-src 'none'",
    `script-src ${allowing(script)}`,
    `style-src ${allowing(style)}`,
    "img-src data:",
    ...report ? [] : ["connect-src 'self'"],
    "base-uri 'none'",
    "form-action 'none'",
    // With no policy allowed, assigning to innerHTML and its like throws.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ].join("; ");
  // The parts are most of a report, so they follow the script, which draws the run without them.
  const { parts, ...outline } = report ?? {};
  const html = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="content-security-policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<title>ctx ${report ? "report" : "console"}</title>
<link rel="icon" href="data:image/svg+xml,${ICON}">
<style>${style}</style>
</head>
<body>
<div id="app"></div>
<p id="unstarted">This page needs its script. If a viewer blocks that, save the file and open it.</p>
${report ? dataElement("report", outline) : ""}
<script>${script}</script>
${report ? dataElement("parts", parts) : ""}
</body>
</html>
`;
  return { html, policy };
}
