// Loaded into each Node.js process under a `StatementRelay`. The stand-in provider then asks it before each statement.
const { once } = require("node:events");
const { connect } = require("node:net");

if (process.argv[1]?.endsWith("plugin.js")) {
  const { prototype } = require("../../dist/local/provider/client").Client;
  const { run } = prototype;
  prototype.run = async function (...parts) {
    (this.statements ??= []).push(parts.filter(Boolean).join(" "));
    const relay = connect(Number(process.env.DV_TEST_RELAY_PORT), "127.0.0.1");
    relay.write(`${JSON.stringify(this.statements)}\n`);
    await once(relay, "data");
    return run.apply(this, parts).finally(() => relay.end());
  };
}
