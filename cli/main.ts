#!/usr/bin/env node
import { EXIT } from "./exit-status";
import { dv } from "./program";

// A reader such as `head` may leave early. The command still finishes its work, and keeps its exit status.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code === "EPIPE" || error.code === "ERR_STREAM_DESTROYED") return;
    if (stream === process.stdout) process.stderr.write(`Error: Cannot write the result: ${error.message}\n`);
    process.once("exit", () => (process.exitCode = EXIT.failed));
  });
}

// Should the work ever be dropped without an answer, that must not look like success.
process.exitCode = EXIT.failed;
void dv(process.argv.slice(2)).then((status) => {
  process.exitCode = status;
  // Dying of the signal ends whatever is still at work, and tells a calling shell to stop too.
  if (status === EXIT.interrupted) process.stdout.write("", () => process.kill(process.pid, "SIGINT"));
});
