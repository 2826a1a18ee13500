// A provider plugin whose resources do nothing, to show what the engine alone costs.
import { main } from "@pulumi/pulumi/provider";

void main({ version: "1.0.0", create: async (urn) => ({ id: urn, outs: {} }) }, process.argv.slice(2));
