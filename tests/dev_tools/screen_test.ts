import assert from "node:assert/strict";
import { Screen } from "../../lib/tools/programs/screen.ts";
import { acting, APPROVED } from "./support.ts";

function shown(text, step) {
  let all = "";
  const screen = new Screen((part) => all += part, (row) => row.replaceAll("hunter2-secret", "#"));
  const bytes = new TextEncoder().encode(text);
  for (let at = 0; at < bytes.length; at += step) screen.add(bytes.subarray(at, at + step));
  screen.end();
  return all;
}

Deno.test("output is what a terminal would show, however it is cut into chunks", () => {
  const plain = "\té😀 \n\n".repeat(1000) + "x".repeat(70_000);
  const cases = [
    [plain, plain],
    ["a\r\nb\r\n", "a\nb\n"],
    ["10%\r20%\r100%\n", "100%\n"],
    ["long line\rok\n", "okng line\n"],
    ["long line\r\x1b[Kok\n", "ok\n"],
    ["long line\x1b[2K\x1b[1Gok", "ok"],
    ["\x1b[1;31mred\x1b[0m\x1b(B \x1b[?25l\x07", "red "],
    ["\x1b]8;;http://a.example\x1b\\link\x1b]8;;\x07", "link"],
    ["wait |\b/\b-\bdone", "wait done"],
    ["a 1\nb 1\n\x1b[2A\x1b[2Ka 2\n\x1b[2Kb 2\nend", "a 2\nb 2\nend"],
    ["top\none\ntwo\n\x1b[2F\x1b[Jnew\n", "top\nnew\n"],
    ["\x1b7working\x1b8\x1b[Kdone", "done"],
    ["error\n\x1b[2J\x1b[Hagain", "error\nagain"],
    ["\x1b[999A\x1b[999999999Bx\x1b", "x"],
    ["get hunter2-secret\rdone it", "done it"],
  ];
  for (const [text, expected] of cases) {
    for (const step of [1, 7, 1e6]) {
      assert.equal(shown(text, step), expected, JSON.stringify(text.slice(0, 60)));
    }
  }
});

Deno.test("a warning among redrawn progress lines reaches the model", async () => {
  const code = String
    .raw`for (1..9000) { print "\r\e[2K\e[32m$_/9000\e[0m"; print "\r\e[2Kwarning: x\n" if $_ == 4500 }`;
  using p = acting([["process.exec", { argv: ["perl", "-e", code] }]]);
  const [{ output }] = await p.calls(APPROVED);
  assert.equal(JSON.parse(output).stdout, "warning: x\n9000/9000");
});
