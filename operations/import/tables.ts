// What a call of either tool's table macros asks for, in one vocabulary.
import type { SatelliteModel } from "../../compiler/model";
import { storedName } from "../../compiler/model/identifiers";
import type { DbtModel, Evaluator } from "./evaluate";
import { UNKNOWN } from "./jinja";
import type { MacroCall } from "./macros";
import { dbtVariable, isBare } from "./stage";
import { type Data, isTrue, listOf, mapOf, namesOf, textOf, Unsupported } from "./values";

/** A stage that a table loads from, with the stage's names for the table's columns. */
export interface Feed {
  readonly stage: string;
  readonly hashKey: string;
  readonly keys: readonly string[];
  readonly payload: readonly string[];
  /** What datavault4dbt's tracking stores in place of the stage's record source. */
  readonly recordSource?: string;
  /** Of AutomateDV's tracking: the stage's columns with a satellite's name and its hashdiff. */
  readonly tracked?: { readonly name: string; readonly hashdiff: string };
}

export interface LoadedSpec {
  readonly type: "hub" | "link" | "satellite" | "reference";
  readonly model: string;
  readonly kind?: SatelliteModel["kind"];
  readonly hashKey: string;
  /** A hub's business keys, a link's foreign keys, a reference table's code, or an effectivity's driving key. */
  readonly keys: readonly string[];
  readonly payload: readonly string[];
  /** Where the payload is every column of the stage but these. */
  readonly except?: readonly string[];
  readonly hashdiff?: { readonly staged: string; readonly stored: string };
  readonly loadedAt: string;
  readonly recordSource: string;
  readonly effectiveFrom?: string;
  readonly feeds: readonly Feed[];
  /** Of a status satellite. */
  readonly isActive?: string;
  /** Of a tracking satellite: the column that names the stage or the satellite. */
  readonly trackColumn?: string;
  /** Of an effectivity satellite. `roles` are its foreign keys. */
  readonly period?: { readonly start: string; readonly end: string; readonly roles: readonly string[] };
  /** Whether it passes over rows in which a hash key is null. */
  readonly skipsNullKeys?: boolean;
  /** It passes over rows in which one of these is null, too. */
  readonly required?: readonly string[];
}

export type TableSpec =
  | LoadedSpec
  | {
      readonly type: "pit" | "bridge";
      readonly model: string;
      readonly hub: string;
      readonly parts: readonly string[];
      readonly calendar?: string;
    }
  | { readonly type: "history" | "calendar"; readonly model: string; readonly of?: string; readonly from?: string };

export const STAGING_MACROS = ["stage", "hash", "hash_columns", "multi_hash"];

export function readTable(model: DbtModel, call: MacroCall, evaluator: Evaluator): TableSpec {
  if (JSON.stringify({ ...call.args, yaml_metadata: null }).includes(UNKNOWN)) {
    const what =
      model.unknown.length > 0 ? `from ${[...new Set(model.unknown)].join(", ")}` : "from a var that has no value here";
    throw new Unsupported(
      `Its arguments come ${what}. Run dbt deps, give vars with --var NAME=value, or write them out.`,
    );
  }
  const spec = call.tool === "automatedv" ? automateDv(model, call) : datavault4dbt(model.name, call, evaluator);
  if ("feeds" in spec && !isBare(model.sql)) {
    throw new Unsupported(`It has SQL of its own around ${call.macro}(), which may change its rows. Model it by hand.`);
  }
  return spec;
}

function one(args: Data, key: string): string {
  const [name, second] = namesOf(args[key]);
  if (name === undefined) throw new Unsupported(`It gives no ${key}. Add it, or model the table by hand.`);
  if (second !== undefined)
    throw new Unsupported(`Its ${key} has several columns, where a vault has one. Model it by hand.`);
  return name;
}

function hashdiffOf(args: Data): LoadedSpec["hashdiff"] {
  const staged = one(args, "src_hashdiff");
  return { staged, stored: namesOf(mapOf(args.src_hashdiff).alias)[0] ?? staged };
}

function automateDv({ name: model, config }: DbtModel, { macro, args }: MacroCall): TableSpec {
  const stages = listOf(args.source_model ?? args.source).map(String);
  if (macro === "pit" || macro === "bridge") {
    const steps = Object.values(mapOf(args.bridge_walk)).map((step) => String(mapOf(step).link_table));
    return {
      type: macro,
      model,
      hub: stages[0] ?? "",
      parts: macro === "pit" ? Object.keys(mapOf(args.satellites)) : steps,
    };
  }
  const excludes = isTrue(mapOf(args.src_payload).exclude_columns);
  const given = excludes ? undefined : (mapOf(args.src_payload).columns ?? args.src_payload);
  const payload = [...new Set(namesOf([args.src_cdk, given, args.src_extra_columns]))];
  const loaded = (type: LoadedSpec["type"], keys: unknown, more: Partial<LoadedSpec> = {}): LoadedSpec => {
    const own = {
      hashKey: type === "reference" ? "" : one(args, "src_pk"),
      keys: namesOf(keys),
      payload: more.payload ?? payload,
    };
    return {
      type,
      model,
      ...own,
      except: excludes ? namesOf(mapOf(args.src_payload).columns) : undefined,
      loadedAt: one(args, "src_ldts"),
      recordSource: one(args, "src_source"),
      effectiveFrom: namesOf(args.src_eff)[0],
      skipsNullKeys: true,
      feeds: stages.map((stage) => ({ stage, ...own })),
      ...more,
    };
  };
  switch (macro) {
    case "hub":
      return loaded("hub", args.src_nk);
    case "ref_table":
      return loaded("reference", args.src_pk, { required: namesOf(args.src_pk) });
    case "sat":
      return loaded("satellite", [], { hashdiff: hashdiffOf(args) });
    case "ma_sat":
      return loaded("satellite", [], {
        hashdiff: hashdiffOf(args),
        kind: "multiActive",
        required: namesOf(args.src_cdk),
      });
    case "xts": {
      const hashdiff = { staged: "HASHDIFF", stored: "HASHDIFF" };
      const spec = loaded("satellite", [], { kind: "recordTracking", trackColumn: "SATELLITE_NAME", hashdiff });
      const tracks = Object.values(mapOf(args.src_satellite)).map((satellite) => {
        const column = (key: string): string => one({ [key]: Object.values(mapOf(mapOf(satellite)[key]))[0] }, key);
        return { name: column("sat_name"), hashdiff: column("hashdiff") };
      });
      if (tracks.length === 0) throw new Unsupported("It gives no src_satellite. Add it, or model the table by hand.");
      return { ...spec, feeds: spec.feeds.flatMap((feed) => tracks.map((tracked) => ({ ...feed, tracked }))) };
    }
    case "eff_sat": {
      const closes = isTrue(config.is_auto_end_dating ?? mapOf(config.meta).is_auto_end_dating);
      const roles = namesOf([args.src_dfk, args.src_sfk]);
      const period = { start: one(args, "src_start_date"), end: one(args, "src_end_date"), roles };
      return loaded("satellite", closes ? args.src_dfk : [], { kind: "effectivity", period });
    }
    default:
      return loaded("link", args.src_fk);
  }
}

function datavault4dbt(model: string, { macro, args }: MacroCall, evaluator: Evaluator): TableSpec {
  const column = (key: string, alias: string, usual: string): string =>
    namesOf(args[key])[0] ?? storedName(dbtVariable(evaluator, alias) ?? usual);
  const payload = [...new Set(namesOf([args.src_ma_key, args.src_payload, args.payload, args.additional_columns]))];
  const loaded = (
    type: LoadedSpec["type"],
    key: string | undefined,
    given: unknown,
    more: Partial<LoadedSpec> = {},
  ): LoadedSpec => {
    const [hashKey, keys] = [key === undefined ? "" : one(args, key), namesOf(given)];
    const feeds = sourceModels(args.source_models ?? args.source_model).map((entry) => ({
      stage: String(entry.name),
      hashKey: namesOf(entry.hk_column ?? entry.link_hk)[0] ?? hashKey,
      keys: namesOf(entry.bk_columns ?? entry.bk_column ?? entry.fk_columns ?? entry.ref_keys ?? given),
      payload: entry.payload ? namesOf([entry.payload, args.additional_columns]) : payload,
      recordSource:
        macro === "rec_track_sat" && listOf(entry.rsrc_static).length === 1
          ? textOf(listOf(entry.rsrc_static)[0])
          : undefined,
    }));
    const [loadedAt, recordSource] = [
      column("src_ldts", "ldts_alias", "ldts"),
      column("src_rsrc", "rsrc_alias", "rsrc"),
    ];
    return { type, model, hashKey, keys, payload, loadedAt, recordSource, feeds, ...more };
  };
  const hashdiff = (): LoadedSpec["hashdiff"] => (listOf(args.src_hashdiff).length > 0 ? hashdiffOf(args) : undefined);
  switch (macro) {
    case "hub":
      return loaded("hub", "hashkey", args.business_keys);
    case "link":
    case "nh_link":
      return loaded("link", "link_hashkey", args.foreign_hashkeys);
    case "sat_v0":
    case "nh_sat":
      return loaded("satellite", "parent_hashkey", [], { hashdiff: hashdiff() });
    case "ma_sat_v0":
      return loaded("satellite", "parent_hashkey", [], { hashdiff: hashdiff(), kind: "multiActive" });
    case "eff_sat_v0":
      return loaded("satellite", "tracked_hashkey", [], {
        kind: "status",
        isActive: column("is_active_alias", "is_active_alias", "is_active"),
      });
    case "rec_track_sat":
      return loaded("satellite", "tracked_hashkey", [], {
        kind: "recordTracking",
        trackColumn: column("src_stg", "stg_alias", "stg"),
        skipsNullKeys: true,
      });
    case "ref_hub":
      return loaded("reference", undefined, args.ref_keys);
    case "ref_sat_v0":
      return loaded("reference", undefined, args.parent_ref_keys, { hashdiff: hashdiff() });
    case "pit": {
      const parts = listOf(args.sat_names).map((entry) => textOf(mapOf(entry).name ?? entry) ?? "");
      return { type: "pit", model, hub: String(args.tracked_entity), parts, calendar: textOf(args.snapshot_relation) };
    }
    case "control_snap_v0":
    case "control_snap_v1":
      return { type: "calendar", model, of: textOf(args.control_snap_v0), from: textOf(args.start_date)?.slice(0, 10) };
    case "ref_table":
      throw new Unsupported(
        "It only joins reference satellites. Read their views VC_ and VH_ instead, or keep it in dbt.",
      );
    default:
      return { type: "history", model, of: textOf(args.sat_v0 ?? args.ref_sat_v0) };
  }
}

/** A name, a list of names or of entries, or a map by name. */
function sourceModels(given: unknown): Data[] {
  return listOf(given).flatMap<Data>((entry) => {
    if (typeof entry === "string") return { name: entry };
    if (typeof mapOf(entry).name === "string") return mapOf(entry);
    return Object.entries(mapOf(entry)).map(([name, details]) => ({ ...mapOf(details), name }));
  });
}
