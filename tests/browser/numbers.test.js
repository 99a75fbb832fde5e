import assert from "node:assert/strict";
import { test } from "node:test";

import { range } from "../../web/numbers.js";

test("a range is rounded by its width, and only noise reads as zero", () => {
  const span = (lower, upper) => ({ lower, upper });
  assert.equal(range(span(0.14637, 0.43118)), "0.146 to 0.431");
  assert.equal(range(span(-156234.5, 502049)), "−156,000 to 502,000");
  assert.equal(range(span(1000.1234, 1000.3456)), "1,000.123 to 1,000.346");
  assert.equal(range(span(3.4032, 3.403216), span(2.9, 3.9)), "3.4");
  assert.equal(range(span(3.553e-15, 0.5)), "0 to 0.5");
  assert.equal(range(span(0.000012, 0.5)), "0.000012 to 0.5");
  assert.equal(range(span(0.123456, null)), "0.1235 to ∞");
  assert.equal(range(span(null, null)), "−∞ to ∞");
  assert.equal(range(span(0, 0)), "0");
});
