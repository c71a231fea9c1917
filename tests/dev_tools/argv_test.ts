import assert from "node:assert/strict";
import { fillArgv, templateFaults } from "../../lib/tools/programs/argv_template.ts";
import { random } from "../support/random.ts";

Deno.test("lists spread, defaults apply, and an item with no value is left out", () => {
  const template = {
    argv: ["p", "{flag}", "--max={max}", "--tag={tag}", "{{.Id}} {other}", "{paths}", "{fixed}"],
    properties: { flag: { enum: ["-v"] }, max: { default: 5 }, tag: {}, paths: {}, fixed: {} },
  };
  assert.deepEqual(templateFaults(template), []);
  assert.deepEqual(
    fillArgv(template, { flag: "-v", paths: ["a b", "{max}"], fixed: "-f" }, ["fixed"]),
    ["p", "-v", "--max=5", "{{.Id}} {other}", "a b", "{max}", "-f"],
  );
  for (const paths of [["a", "-b"], -1]) {
    assert.throws(() => fillArgv(template, { paths }), /option/);
  }
});

Deno.test("fuzz: whatever the values, the program and its options are the binding's", () => {
  const { int, pick } = random(2026);
  const some = (pieces, most) => Array.from({ length: int(most + 1) }, () => pick(pieces));
  const literals = ["-", "--", "--opt", "=", "x", "{", "}", " ", "{a}", "{b}", "{constructor}"];
  const pieces = ["-", "--", "=", " ", "\n", "\0", "{a}", "{b}", "$&", "$(x)", "'", "é", "rm"];
  const optionOf = (item) => /^(--[^=]*|-[^]?)/.exec(item)?.[0];
  let [filled, refused] = [0, 0];
  for (let round = 0; round < 20_000; round++) {
    const argv = ["program", ...some([1], 3).map(() => some(literals, 3).join(""))];
    const names = ["a", "b", "constructor"].filter((name) => argv.join().includes(`{${name}}`));
    const template = { argv, properties: Object.fromEntries(names.map((name) => [name, {}])) };
    if (!names.length || templateFaults(template).length) continue;
    const args = Object.fromEntries(names.map((name) => [name, some(pieces, 3).join("")]));
    let result;
    try {
      result = fillArgv(template, args);
    } catch (error) {
      assert.equal(error.code, "invalid_value");
      refused++;
      continue;
    }
    filled++;
    const said = JSON.stringify({ argv, args, result });
    const plain = argv.map((item) =>
      item.split(/(\{(?:a|b|constructor)\})/)
        .map((part, at) => at % 2 ? args[part.slice(1, -1)] : part).join("")
    );
    assert.deepEqual(result, plain, said);
    assert.deepEqual(result.map(optionOf), argv.map(optionOf), said);
    assert.ok(!result.join().includes("\0"), said);
  }
  assert.ok(filled > 1000 && refused > 1000, `${filled} filled, ${refused} refused`);
});
