// The satellite that AutomateDV itself compiles, under dbt, against a served account that holds the benchmark's vault.
import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { makeScratch } from "../common/scratch-folder";
import { serve } from "../local";
import { audit } from "../operations/verify/benchmarks/timed-vault";
import { HASHDIFF, KEY, MODEL, PAYLOAD } from "../operations/verify/benchmarks/satellite";
import { withVault } from "./local-vault";

const { DV_PYTHON, DV_AUTOMATE_DV, DV_DBT_UTILS, PATH } = process.env;

const STAMP = audit("dv_applied_timestamp", "SYSDATE()");
const COLUMNS = `${KEY}, dv_hashdiff, ${PAYLOAD.join(", ")}, ${STAMP.columns}`;

/** It stages through our view, so that both sides hash alike and only the loads are compared. */
const project = (port: number): Record<string, string> => ({
  "dbt_project.yml": "{name: peer, profile: served, flags: {send_anonymous_usage_stats: false}}",
  "profiles.yml": `served: {target: local, outputs: {local: {type: snowflake, protocol: http, host: 127.0.0.1, port: ${port},
    account: local, user: bench, password: any, database: BENCH, schema: VAULT, warehouse: LOCAL_WH, insecure_mode: true}}}`,
  "models/staged.sql": `{{ config(materialized='ephemeral') }}
    SELECT *, 'default' AS dv_tenant_id, 'BASELINE' AS dv_task_id, 'CRM' AS dv_recordsource, SYSDATE() AS dv_load_timestamp
    FROM (SELECT ${KEY}, ${HASHDIFF}, ${PAYLOAD.join(", ")}, dv_applied_timestamp FROM BENCH.STAGING.STG_CRM)`,
  "models/sat_customer.sql": `{{ config(materialized='incremental') }}
    {{ automate_dv.sat(source_model='staged', src_pk='${KEY}', src_payload=${JSON.stringify(PAYLOAD)},
      src_hashdiff={'source_column': '${HASHDIFF}', 'alias': 'dv_hashdiff'}, src_extra_columns=['dv_tenant_id', 'dv_task_id'],
      src_eff='dv_applied_timestamp', src_ldts='dv_load_timestamp', src_source='dv_recordsource') }}`,
});

/** The statement that loads the satellite, or nothing if no checkout is named. */
export async function compileWithAutomateDv(): Promise<string | undefined> {
  if (!DV_AUTOMATE_DV) return undefined;
  if (!DV_PYTHON || !DV_DBT_UTILS) throw new Error("DV_AUTOMATE_DV needs DV_DBT_UTILS and DV_PYTHON too.");
  const scratch = makeScratch("dv-bench-");
  const { folder } = scratch;
  mkdirSync(join(folder, "dbt_packages"));
  symlinkSync(resolve(DV_AUTOMATE_DV), join(folder, "dbt_packages/automate_dv"));
  symlinkSync(resolve(DV_DBT_UTILS), join(folder, "dbt_packages/dbt_utils"));
  return withVault(MODEL, { paused: true }, async ({ account }) => {
    const server = await serve(account, { port: 0 });
    try {
      for (const [path, content] of Object.entries(project(server.port))) {
        mkdirSync(dirname(join(folder, path)), { recursive: true });
        writeFileSync(join(folder, path), content);
      }
      await dbtCompile(DV_PYTHON, folder);
    } finally {
      await server.close();
    }
    const query = readFileSync(join(folder, "target/compiled/peer/models/sat_customer.sql"), "utf8");
    if (!/BENCH\.VAULT\.SAT_CUSTOMER/i.test(query))
      throw new Error("dbt compiled a first load, which reads no stored row.");
    return `INSERT INTO SAT_CUSTOMER (${COLUMNS}) SELECT ${COLUMNS} FROM (\n${query}\n)`;
  }).finally(() => scratch.remove());
}

/** With none of the user's settings, and with all switched off that would turn to another host. */
async function dbtCompile(python: string, folder: string): Promise<void> {
  const env = {
    PATH,
    HOME: folder,
    SNOWFLAKE_DISABLE_PLATFORM_DETECTION: "true",
    SNOWFLAKE_DISABLE_MINICORE: "true",
    DO_NOT_TRACK: "1",
    DBT_SEND_ANONYMOUS_USAGE_STATS: "false",
  };
  const args = ["-c", "from dbt.cli.main import cli; cli()", "compile", "--select", "sat_customer"];
  await promisify(execFile)(python, args, { cwd: folder, env }).catch(
    ({ message, stdout }: Error & { stdout?: string }) => {
      throw new Error(`${message}${stdout ?? ""}`);
    },
  );
}
