const Sequencer = require("@jest/test-sequencer").default;

/** Short files that take minutes. Without earlier times Jest goes by size, and would leave one core idle at the end. */
const SLOW = /upgrade|cli.pulumi|scenarios|willibald|random-|engine|administered|handed-over|read-only|clients.dbt/;

module.exports = class extends Sequencer {
  sort(tests) {
    return super.sort(tests).sort((a, b) => SLOW.test(b.path) - SLOW.test(a.path));
  }
};
