import type { ModelFileOptions } from "../../components/model-file";

/** A model, the values that complete it, and the place that it is deployed to. Every command starts from one. */
export interface Stack {
  readonly name: string;
  /** An absolute path. The file may be missing: that is for whoever reads the model to report. */
  readonly modelFile: string;
  /** What `${NAME}` stands for: `--var`, then the stack's config, then the environment. */
  readonly variables: Readonly<Record<string, string>>;
  /** Keys of the model's `vault` section that this stack sets its own way. */
  readonly settings: Readonly<Record<string, unknown>>;
  readonly target: Target;
  /** `.dv` beside the model. It is made by `prepareHome`, not by resolving a stack. */
  readonly home: string;
  /** The Pulumi project that the stack belongs to. A model file alone has none. */
  readonly project?: Project;
  /** Its `Pulumi.<stack>.yaml`, which for a tenant is that of the stack that the fleet is built on. */
  readonly configFile?: string;
  /** Where the tenants are listed, if there is a fleet. */
  readonly tenantsFile: string;
  /** For a stack such as `prod.acme`: the tenant's name, and the stack whose config it shares. */
  readonly tenant?: { readonly name: string; readonly base: string };
}

export function modelOptions({ variables, settings, configFile }: Stack): ModelFileOptions {
  return { variables, settings, settingsFile: configFile };
}

export interface Project {
  readonly name: string;
  /** `Pulumi.yaml`. */
  readonly file: string;
  readonly directory: string;
  /** Where the `Pulumi.<stack>.yaml` files are. */
  readonly configDirectory: string;
}

export type Target = LocalTarget | SnowflakeTarget;

export interface LocalTarget {
  readonly kind: "local";
  /** The local account. All local stacks of one folder share it, as tenants share a Snowflake account. */
  readonly directory: string;
  readonly role?: string;
  readonly warehouse?: string;
}

export interface SnowflakeTarget {
  readonly kind: "snowflake";
  /** The stack's own `snowflake:` config. Secrets are decrypted by the Pulumi CLI, so ask once and only to connect. */
  signIn(): Promise<SignIn>;
}

/** The Snowflake provider's settings under its own names. What is missing may come from `SNOWFLAKE_*` variables. */
export interface SignIn {
  readonly organizationName?: string;
  readonly accountName?: string;
  readonly user?: string;
  readonly authenticator?: string;
  /** PEM text. */
  readonly privateKey?: string;
  readonly privateKeyPassphrase?: string;
  readonly password?: string;
  readonly token?: string;
  readonly role?: string;
  readonly warehouse?: string;
  readonly host?: string;
  readonly port?: string;
  readonly protocol?: string;
  readonly profile?: string;
}
