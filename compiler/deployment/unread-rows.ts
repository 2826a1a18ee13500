// A new stream starts with all that its source table holds, so unread rows survive it. But an append-only stream also
// remembers rows that have since been deleted from the table, and those would go with it.
import { objectId, sql, text, type Sql } from "../sql";
import type { Deployment } from "./assess";
import { chunks } from "./blocks";
import { objectLabel, refusal, type Finding } from "./findings";
import type { Live } from "./live";
import { objectKey, type DeployedObject } from "./manifest";
import { question, type Fields, type Inquiry } from "./probes";
import { doomedStreams } from "./streams";

interface Unread {
  stream: string;
  rows: number;
}

const STREAMS_PER_QUERY = 20;

/** Refuses to replace or remove a stream that is the last place to hold a row. */
export function* guardUnreadRows(deployment: Deployment, live: Live): Inquiry<Finding[]> {
  const { database } = deployment.plan.vault.settings;
  const count = (stream: DeployedObject): [Fields<Unread>, Sql] => {
    const sibling = (name = ""): Sql => objectId({ database, schema: stream.schema ?? "", name });
    const lost = sql`
      (
        SELECT * EXCLUDE (METADATA$ACTION, METADATA$ISUPDATE, METADATA$ROW_ID) FROM ${sibling(stream.name)}
        EXCEPT
        SELECT * FROM ${sibling(stream.view)}
      )`;
    return [{ stream: text(objectLabel(stream)), rows: sql`COUNT(*)` }, lost];
  };
  const parts = chunks(streamsAtRisk(deployment, live), STREAMS_PER_QUERY);
  const questions = parts.map((streams, index) => question(`unread-rows-${index + 1}`, streams.map(count)));
  const answers = questions.length > 0 ? yield questions : [];

  // A view that can no longer be read gives no answer, and this deployment may be what mends it.
  const unread = questions.flatMap((entry, index) => (answers[index]?.length ? entry.read(answers[index]) : []));
  return unread.flatMap(({ stream, rows }) => {
    if (rows === 0) return [];
    return refusal(
      stream,
      `This change removes the stream, which holds ${rows} unread row(s) that its source table no longer has. ` +
        "Let them load with dv run, and deploy again. To give them up, drop the stream.",
      "replace",
    );
  });
}

function streamsAtRisk({ objects }: Deployment, live: Live): DeployedObject[] {
  const readable = new Set(
    doomedStreams(objects, live)
      .filter(({ stale }) => !stale)
      .map(objectKey),
  );
  const loader = ({ table, source }: DeployedObject): string => JSON.stringify([table, source]);
  const loaders = new Set(objects.tasks.map(({ record }) => loader(record)));
  return live.manifest.objects.filter(
    (deployed) => readable.has(objectKey(deployed)) && deployed.view && loaders.has(loader(deployed)),
  );
}
