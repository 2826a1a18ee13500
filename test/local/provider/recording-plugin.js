// A plugin that notes its environment and its config in the file that its launcher names, and then refuses.
const { writeFileSync } = require("node:fs");
const { Server, ServerCredentials } = require("@grpc/grpc-js");
const { RESOURCE_PROVIDER } = require("../../../dist/local/provider/protocol");

const server = new Server();
server.addService(RESOURCE_PROVIDER, {
  getPluginInfo: (_call, respond) => respond(null, { version: "2.999.0" }),
  cancel: (_call, respond) => respond(null, {}),
  checkConfig: ({ request }, respond) => respond(null, { inputs: request.news }),
  configure({ request }, respond) {
    writeFileSync(process.argv[2], JSON.stringify({ env: process.env, config: request.args }));
    respond(new Error("Noted."));
  },
});
server.bindAsync("127.0.0.1:0", ServerCredentials.createInsecure(), (_error, port) => console.log(port));
