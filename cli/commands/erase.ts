import { chunks } from "../../compiler/deployment/blocks";
import { UsageError } from "../../operations/errors";
import { count, formatTable } from "../../operations/format";
import { lookUpPart } from "../../operations/lookup";
import { erase, type Erasure } from "../../operations/privacy/erase";
import { deployedPlan } from "../../operations/stack/deployed-model";
import type { Context } from "../context";
import { readKeys } from "../key-file";

export interface Options {
  readonly ticket?: string;
  readonly file?: string;
  readonly collisionCode?: string;
  readonly user?: string;
  readonly dryRun?: boolean;
  readonly yes?: boolean;
}

export async function run(context: Context, [hub = "", ...values]: string[], options: Options): Promise<void> {
  const { out } = context;
  const { ticket = "", file, dryRun, yes } = options;
  const plan = await deployedPlan(context);
  const parts = lookUpPart("hub", hub, plan.vault.hubs).keys.length;
  if (file !== undefined && values.length > 0) throw new UsageError("Give either keys or --file.");
  const keys = file === undefined ? chunks(values, parts) : readKeys(file);
  const connection = await context.connection();
  const erasure = await erase(connection, plan, { ...options, hub, keys, ticket }, context, (outlook) => {
    if (!yes) out.progress(describe(outlook, true));
    return out.confirm(`Erase the personal values of ${count(keys.length, "key")}? This cannot be undone.`, yes);
  });
  if (connection.isLocal && !dryRun) {
    out.warn(
      "No query shows the values any more, but the local account's file keeps their bytes until you delete .dv/.",
    );
  }
  out.result(erasure, () => describe(erasure, dryRun ?? false));
}

function describe({ erased, elsewhere, expires, unknownKeys, hashKeysKept }: Erasure, isOutlook: boolean): string {
  const rows = erased.map(({ table, rows }) => [table, rows]);
  return [
    rows.length > 0
      ? formatTable(["Table", isOutlook ? "Rows to erase" : "Rows erased"], rows)
      : "No table holds a personal value of these keys.",
    unknownKeys > 0 &&
      `The hub lacks ${count(unknownKeys, "key")} of these. Check the spelling: such a key is erased only as it arrives.`,
    hashKeysKept.length > 0 &&
      `The hash keys of ${hashKeysKept.join(", ")} stay. They are hashes of a personal key, so they can confirm a guess at it.`,
    elsewhere.length > 0 &&
      formatTable(
        ["Not erased", "Why"],
        elsewhere.map(({ table, reason }) => [table, reason]),
      ),
    `Time Travel and Fail-safe ${isOutlook ? "would " : ""}keep the values until ${expires.slice(0, 10)} at the latest. Clones and staged files keep theirs.`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
