const Sequencer = require("@jest/test-sequencer").default;

/** Short files that take minutes. Without earlier times Jest goes by size, and would leave one core idle at the end. */
const SLOW =
  /upgrade|cli.pulumi|on-snowflake|scenarios.scenarios|willibald|random-|engine|reading-again|order-of|clients.(dbt|sqlglot).test/;

module.exports = class extends Sequencer {
  sort(tests) {
    return super.sort(tests).sort((a, b) => SLOW.test(b.path) - SLOW.test(a.path));
  }
};
