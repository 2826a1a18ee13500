import { z } from "zod";
import type { Client } from "../client";
import { canonical, fullName, nameParts, schemaObject, stringBoolean, threePartName } from "../names";
import { alterProperties, assignments, asText, asWord, COMMENT, readFlag } from "../properties";
import { readBack, type ResourceType } from "../resource";

const common = {
  ...schemaObject,
  appendOnly: stringBoolean.optional(),
  showInitialRows: stringBoolean.optional(),
  at: z.strictObject({ stream: threePartName }).optional(),
  copyGrants: z.boolean().optional(),
  comment: z.string().optional(),
};

type Source = "view" | "table";
type Inputs = z.infer<z.ZodObject<typeof common>> & { readonly [Key in Source]?: string };
type State = Inputs & { readonly stale?: boolean };

const PROPERTIES = { appendOnly: asWord, showInitialRows: asWord, ...COMMENT };

function streamOn(source: Source, inputs: z.ZodType<Inputs>): ResourceType<Inputs, State> {
  async function read(client: Client, state: State): Promise<State | undefined> {
    const row = await client.show("STREAMS", state);
    if (!row) return undefined;
    const shown = row.table_name ?? "";
    if (nameParts(shown).length !== 3) {
      throw new Error("the source object is dropped or you don't have permission to access it");
    }
    return {
      ...state,
      [source]: canonical(shown),
      appendOnly: readFlag(state.appendOnly, row.mode === "APPEND_ONLY"),
      comment: row.comment || undefined,
      stale: row.stale === "true",
    };
  }

  async function define(client: Client, stream: Inputs, replace: boolean): Promise<State> {
    await client.run(
      replace ? "CREATE OR REPLACE" : "CREATE",
      `STREAM ${fullName(stream)}`,
      replace && stream.copyGrants && "COPY GRANTS",
      `ON ${asWord(source)} ${canonical(stream[source] ?? "")}`,
      stream.at && `AT (STREAM => ${asText(stream.at.stream)})`,
      ...assignments(PROPERTIES, stream),
    );
    return readBack(read(client, stream));
  }

  return {
    inputs,
    autoNamed: true,
    replacedBy: ["database", "schema", "name"],
    comparedAs: { [source]: canonical },
    forcedChanges: ({ stale }) => (stale ? ["stale"] : []),
    id: fullName,
    read,
    create: (client, news) => define(client, news, false),

    async update(client, change) {
      // Pulumi shows an update, but the stream is replaced, and that loses its offset.
      if ([source, "appendOnly", "at", "showInitialRows", "stale"].some((key) => change.changed.has(key))) {
        return define(client, change.news, true);
      }
      await alterProperties(client, `STREAM ${fullName(change.news)}`, COMMENT, change);
      return readBack(read(client, change.news));
    },

    delete: (client, state) => client.drop("STREAM", fullName(state)),
  };
}

export const streamOnView = streamOn("view", z.strictObject({ ...common, view: threePartName }));
export const streamOnTable = streamOn("table", z.strictObject({ ...common, table: threePartName }));
