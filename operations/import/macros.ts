// The macros of AutomateDV and datavault4dbt, with their parameters in order.
import type { Arguments } from "./jinja";
import { type Data, mapOf, readYaml } from "./values";

export type Tool = "automatedv" | "datavault4dbt";

export const PACKAGES: Readonly<Record<Tool, readonly string[]>> = {
  automatedv: ["automate_dv", "dbtvault"],
  datavault4dbt: ["datavault4dbt"],
};

export interface MacroCall {
  readonly tool: Tool;
  readonly macro: string;
  readonly args: Data;
}

const EXTRA = "src_extra_columns";
const LAST = "src_ldts src_source source_model";
const TIMES = "src_ldts src_rsrc";

const PARAMETERS: Readonly<Record<Tool, Readonly<Record<string, string>>>> = {
  automatedv: {
    stage: "include_source_columns source_model hashed_columns derived_columns null_columns ranked_columns",
    hash: "columns alias is_hashdiff",
    hash_columns: "columns",
    multi_hash: "triples",
    hub: `src_pk src_nk ${EXTRA} ${LAST}`,
    link: `src_pk src_fk ${EXTRA} ${LAST}`,
    t_link: `src_pk src_fk src_payload ${EXTRA} src_eff ${LAST}`,
    nh_link: `src_pk src_fk src_payload ${EXTRA} src_eff ${LAST}`,
    sat: `src_pk src_hashdiff src_payload ${EXTRA} src_eff ${LAST}`,
    ma_sat: `src_pk src_cdk src_hashdiff src_payload ${EXTRA} src_eff ${LAST}`,
    eff_sat: `src_pk src_dfk src_sfk ${EXTRA} src_start_date src_end_date src_eff ${LAST}`,
    xts: `src_pk src_satellite ${EXTRA} ${LAST}`,
    ref_table: `src_pk ${EXTRA} ${LAST}`,
    pit: `src_pk ${EXTRA} as_of_dates_table satellites stage_tables_ldts src_ldts source_model`,
    bridge: `src_pk ${EXTRA} as_of_dates_table bridge_walk stage_tables_ldts src_ldts source_model`,
  },
  datavault4dbt: {
    stage:
      "ldts rsrc source_model include_source_columns hashed_columns derived_columns sequence prejoined_columns missing_columns",
    hash: "columns alias is_hashdiff",
    hash_columns: "columns",
    hub: `hashkey business_keys source_models ${TIMES}`,
    link: `link_hashkey foreign_hashkeys source_models ${TIMES}`,
    nh_link: `link_hashkey payload source_models foreign_hashkeys ${TIMES}`,
    sat_v0: `parent_hashkey src_hashdiff src_payload source_model ${TIMES}`,
    ma_sat_v0: `parent_hashkey src_hashdiff src_ma_key src_payload source_model ${TIMES}`,
    nh_sat: `parent_hashkey src_payload source_model ${TIMES}`,
    eff_sat_v0: `source_model tracked_hashkey ${TIMES} is_active_alias`,
    rec_track_sat: `tracked_hashkey source_models ${TIMES} src_stg`,
    ref_hub: `ref_keys source_models ${TIMES}`,
    ref_sat_v0: `parent_ref_keys src_hashdiff src_payload source_model ${TIMES}`,
    ref_table: "ref_hub ref_satellites",
    sat_v1: "sat_v0",
    ma_sat_v1: "sat_v0",
    ref_sat_v1: "ref_sat_v0",
    pit: "tracked_entity hashkey sat_names snapshot_relation",
    control_snap_v0: "start_date daily_snapshot_time sdts_alias end_date",
    control_snap_v1: "control_snap_v0 log_logic",
  },
};

export function toolOf(namespace: string): Tool | undefined {
  return (Object.keys(PACKAGES) as Tool[]).find((tool) => PACKAGES[tool].includes(namespace));
}

/** Undefined for a helper macro, which says nothing of the vault. */
export function recordCall(tool: Tool, macro: string, { positional, named }: Arguments): MacroCall | undefined {
  if (!Object.hasOwn(PARAMETERS[tool], macro)) return undefined;
  let parameters = PARAMETERS[tool][macro]?.split(" ") ?? [];
  // Before 0.9, AutomateDV had no extra columns.
  if (positional.length === parameters.length - 1) parameters = parameters.filter((name) => name !== EXTRA);
  const [first] = positional;
  const isMetadata =
    tool === "datavault4dbt" && !macro.startsWith("hash") && (first === null || /:\s/.test(String(first)));
  if (isMetadata) parameters = ["yaml_metadata", ...parameters];
  const args: Data = { ...Object.fromEntries(positional.map((value, index) => [parameters[index], value])), ...named };
  const metadata = typeof args.yaml_metadata === "string" ? readYaml(args.yaml_metadata) : args.yaml_metadata;
  return { tool, macro, args: { ...args, ...mapOf(metadata) } };
}
