import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { dirname, join } from "node:path";
import MarkdownIt from "markdown-it";
import { statIfPresent } from "../../lib/base/files.ts";
import { ROOT } from "../support/project.ts";

const PAGES = ["*.md", "{docs,skills}/**/*.md", "examples/*/README.md", "tests/*/README.md"];

const tokensOf = (page) => new MarkdownIt().parse(Deno.readTextFileSync(join(ROOT, page)), {});

const linksIn = (page) =>
  tokensOf(page).flatMap(({ children }) => children ?? [])
    .map((token) => token.attrGet("href") ?? token.attrGet("src"))
    .filter((link) => link && !URL.canParse(link));

/** The headings' anchors, as GitHub spells them. */
const anchorsIn = (page) =>
  tokensOf(page).filter((_, at, all) => all[at - 1]?.type === "heading_open")
    .map(({ content }) =>
      content.toLowerCase().replace(/[^\p{L}\p{N}_ -]/gu, "").replaceAll(" ", "-")
    );

Deno.test("every link between the pages leads to a file, and to a heading that it has", () => {
  const links = globSync(PAGES, { cwd: ROOT }).flatMap((page) =>
    linksIn(page).map((link) => [page, link])
  );
  assert.ok(links.length > 100);
  const broken = links.filter(([page, link]) => {
    const [path, anchor] = link.split("#").map(decodeURIComponent);
    const target = path ? join(dirname(page), path) : page;
    return !statIfPresent(join(ROOT, target)) || (anchor && !anchorsIn(target).includes(anchor));
  });
  assert.deepEqual(broken, []);
});
