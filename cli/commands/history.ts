import { oneLine } from "../../operations/format";
import { readMoment, readTimelines } from "../../operations/history";
import { formatVersions, versionAsJson } from "../../operations/history/describe";
import type { Moment } from "../../operations/history/read";
import { deployedPlan } from "../../operations/stack/deployed-model";
import type { Context } from "../context";

export async function run(
  context: Context,
  [hubName = "", ...parts]: string[],
  options: Moment & { collisionCode?: string },
): Promise<void> {
  const moment = readMoment(options);
  const { vault } = await deployedPlan(context);
  const request = { hub: hubName, key: parts, collisionCode: options.collisionCode, ...moment };
  const { hub, codes, timelines } = await readTimelines(await context.connection(), vault, request);

  const key = oneLine(parts.join(", "));
  const withChanges = moment.asOf === undefined;
  const versions = timelines.flatMap(({ collisionCode, versions }) =>
    versions.map((version) => ({ collisionCode, ...versionAsJson(version, withChanges) })),
  );
  const when =
    (moment.asOf ? `, as of ${moment.asOf}` : "") + (moment.knownAt ? `, as known at ${moment.knownAt}` : "");
  context.out.result({ hub: hub.table, key: parts, ...moment, versions }, () =>
    timelines
      .map(({ collisionCode, versions }) => {
        const code = codes.length > 1 ? ` (collision code ${collisionCode})` : "";
        const body = versions.length > 0 ? formatVersions(versions, withChanges) : "No satellite has a version.";
        return `${hub.table} ${key}${code}${when}\n\n${body}`;
      })
      .join("\n\n"),
  );
}
