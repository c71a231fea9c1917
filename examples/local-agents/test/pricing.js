import assert from "node:assert/strict";
import { test } from "node:test";
import { orderTotal } from "../src/pricing.js";

test("an order of 50 euros ships free", () => {
  assert.equal(orderTotal(2500, 2, 0), 5000);
});

test("a total is whole cents", () => {
  assert.equal(orderTotal(999, 1, 15), 1339);
});

test("a negative quantity is refused", () => {
  assert.throws(() => orderTotal(999, -1, 0), RangeError);
});
