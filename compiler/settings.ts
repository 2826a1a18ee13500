// The model's `vault` section, with its defaults filled in.

export interface Settings {
  readonly name: string;
  readonly database: string;
  readonly description?: string;
  /** Only a vault with dimensions or facts has `marts`. */
  readonly schemas: Readonly<Record<"landing" | "staging" | "vault" | "utilities", string> & { marts?: string }>;
  readonly mode: "standard" | "kappa";
  /** Left out only in Kappa mode, where the streams trigger the root. */
  readonly schedule?: Schedule;
  readonly paused: boolean;
  readonly tenant: string;
  readonly ticket?: string;
  readonly user?: string;
  readonly hash: HashSettings;
  /** The default of each source's. */
  readonly maxFuture?: number;
  /** In seconds: how long the record of a run is kept. Left out, for ever. */
  readonly keepLogs?: number;
  readonly ghosts: boolean;
  readonly sentinels: boolean;
  readonly ddl: "apply" | "fail" | "external";
  readonly readOnly: boolean;
  readonly warehouses: Readonly<Record<Workload, Compute>>;
  readonly timeoutMs: number;
  /** 0 means never. */
  readonly suspendAfterFailures: number;
  readonly errorIntegration?: string;
  readonly alerts: readonly Alert[];
  /** Roles to grant to. */
  readonly roles: { readonly reader?: string; readonly loader?: string; readonly readers: readonly Reader[] };
  /** `clear` has the roles that may read personal values, beside the deploying one. */
  readonly privacy: { readonly clear: readonly string[]; readonly masking: "policies" | "views" };
  /** The levels that the model gives to checks, by rule name. */
  readonly rules: Readonly<Partial<Record<string, "off" | "warning" | "error">>>;
}

export interface Reader {
  readonly name: string;
  /** Names, in which `*` stands for any text. Left out: all. */
  readonly tables?: readonly string[];
  readonly warehouse?: string;
}

/** `cron` has five fields and a time zone. */
export type Schedule = { readonly cron: string } | { readonly minutes: number };

export interface HashSettings {
  readonly algorithm: "md5" | "sha1" | "sha256";
  readonly recipe: "safe" | "automatedv" | "datavault4dbt" | "dvos";
  /** The major version of datavault4dbt whose digests to give. */
  readonly version: 1 | 2;
  readonly format: "binary" | "hex";
  /** Whether the tenant is part of each hub key. */
  readonly tenant: boolean;
  /** Where a dbt project has changed its package's defaults. */
  readonly separator?: string;
  readonly nullText?: string;
  readonly upperCase?: readonly ("keys" | "hashdiffs")[];
  readonly trimHashdiffs?: boolean;
}

/** `keys` loads hubs, links and reference tables and runs the root; `snapshots` fills PITs and bridges. */
export type Workload = "keys" | "satellites" | "snapshots";

export type Compute =
  | { readonly kind: "managed"; readonly name: string; readonly size: string; readonly concurrency?: number }
  | { readonly kind: "existing"; readonly name: string }
  | { readonly kind: "serverless"; readonly size: string };

export type Alert =
  | { readonly kind: "email"; readonly integration: string; readonly to: readonly string[] }
  | { readonly kind: "webhook"; readonly integration: string };
