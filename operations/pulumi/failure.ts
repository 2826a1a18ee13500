import { messageOf } from "../errors";

/** What the Pulumi CLI said, without the command line and the dump of its output that the Automation API adds. */
export function explainCommandError(error: unknown): string {
  const message = messageOf(error);
  const said = [...message.matchAll(/^\s*(?:stderr: )?error: (.+)$/gm)].map(([, line]) => line);
  const cause = said.length > 0 ? [...new Set(said)].join("\n") : (/^ stderr: (.*)$/m.exec(message)?.[1] ?? message);
  return cause.replace(
    /PULUMI_ACCESS_TOKEN must be set.*/,
    "Pulumi has nowhere to keep this stack's state. Run `pulumi login`, or `pulumi login --local` to keep it on this machine.",
  );
}
