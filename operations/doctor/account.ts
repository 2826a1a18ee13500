/** What the deploying role needs for this model. Nothing here changes the account. */
import { hasFreshnessTimer } from "../../compiler/quality/freshness";
import { locationOf } from "../../compiler/sources/copy-task";
import { objectId } from "../../compiler/sql";
import type { ObjectName, Source, Stage, Vault } from "../../compiler/vault";
import { type Cell, type Connection, records, SqlError } from "../../syntax/connection";
import { quoteName, quoteText } from "../../syntax/quoting";
import { type Check, failed, ok } from "./check";
import type { Privileges } from "./privileges";

type Row = Record<string, Cell>;

export class AccountChecks {
  constructor(
    private readonly connection: Connection,
    private readonly privileges: Privileges,
  ) {}

  async of(vault: Vault): Promise<Check[]> {
    const { settings, sources } = vault;
    const checks = [this.needs("running the graph", "EXECUTE TASK"), ...(await this.database(settings))];
    for (const compute of Object.values(settings.warehouses)) {
      if (compute.kind === "serverless") checks.push(this.needs("serverless tasks", "EXECUTE MANAGED TASK"));
      else if (compute.kind === "managed" && !(await this.shown("WAREHOUSES", compute.name))) {
        checks.push(this.needs("the vault's warehouses", "CREATE WAREHOUSE"));
      } else checks.push(await this.uses("WAREHOUSE", compute.name, "the tasks"));
    }
    if (hasFreshnessTimer(vault)) checks.push(this.needs("the alerts on freshness", "EXECUTE MANAGED TASK"));
    const { reader, loader, readers } = settings.roles;
    for (const { warehouse } of readers) {
      if (warehouse && !(await this.shown("WAREHOUSES", warehouse)))
        checks.push(this.needs("the readers' warehouses", "CREATE WAREHOUSE"));
    }
    for (const role of [reader, loader, ...readers.map(({ name }) => name)]) {
      if (role && !(await this.shown("ROLES", role))) checks.push(this.needs("vault.roles", "CREATE ROLE"));
    }
    for (const name of [settings.errorIntegration, ...settings.alerts.map(({ integration }) => integration)]) {
      if (name) checks.push(await this.uses("INTEGRATION", name, "alerts"));
    }
    const utilities = [settings.database, settings.schemas.utilities];
    if (
      vault.personal &&
      settings.privacy.masking === "policies" &&
      this.privileges.has("USAGE", "SCHEMA", utilities)
    ) {
      const canCreate = this.privileges.has("OWNERSHIP", "SCHEMA", utilities);
      if (!canCreate) checks.push(this.needs("masking", "CREATE MASKING POLICY", "SCHEMA", utilities));
    }
    for (const source of sources) {
      if (source.origin.kind === "table" && !source.origin.owned)
        checks.push(await this.source(source, source.origin.table));
      if (source.stage) checks.push(await this.stage(source, source.stage));
    }
    return [...new Map(checks.map((check) => [check.message, check])).values()];
  }

  private async database({ database, schemas }: Vault["settings"]): Promise<Check[]> {
    if (!(await this.shown("DATABASES", database))) return [this.needs(`the database ${database}`, "CREATE DATABASE")];
    const checks = [this.needs("the vault", "USAGE", "DATABASE", [database])];
    for (const schema of new Set(Object.values(schemas))) {
      if (!(await this.shown("SCHEMAS", schema, `IN DATABASE ${quoteName(database)}`))) {
        checks.push(this.needs("the vault's schemas", "CREATE SCHEMA", "DATABASE", [database]));
      } else if (!this.privileges.has("OWNERSHIP", "SCHEMA", [database, schema])) {
        const kinds = Object.entries(CREATED_IN).flatMap(([key, made]) =>
          schemas[key as keyof typeof schemas] === schema ? made : [],
        );
        checks.push(...kinds.map((kind) => this.needs("deploying", `CREATE ${kind}`, "SCHEMA", [database, schema])));
      }
    }
    return checks;
  }

  private needs(purpose: string, privilege: string, kind = "ACCOUNT", path: readonly string[] = []): Check {
    const { role } = this.privileges;
    const what = `${privilege} ON ${kind} ${quoteName(...path)}`.trim();
    if (this.privileges.has(privilege, kind, path)) return ok("Privilege", `${what}, for ${purpose}`);
    return failed("Privilege", `${role} lacks ${what}, for ${purpose}.`, `GRANT ${what} TO ROLE ${quoteName(role)};`);
  }

  private async uses(kind: "WAREHOUSE" | "INTEGRATION", name: string, purpose: string): Promise<Check> {
    if (await this.shown(`${kind}S`, name)) return this.needs(purpose, "USAGE", kind, [name]);
    const { role } = this.privileges;
    const fix = `Create it, or: GRANT USAGE ON ${kind} ${quoteName(name)} TO ROLE ${quoteName(role)};`;
    return failed("Privilege", `The ${kind.toLowerCase()} ${name} does not exist, or ${role} may not see it.`, fix);
  }

  private async source(
    { label, streamed, updatedInPlace }: Source,
    { database, schema, name }: ObjectName,
  ): Promise<Check> {
    const table = quoteName(database, schema, name);
    const title = `Source ${label}`;
    try {
      await this.connection.execute(`SELECT * FROM ${table} LIMIT 0`);
    } catch (error) {
      if (!(error instanceof SqlError)) throw error;
      const fix = `If it exists, grant ${this.privileges.role} USAGE on its database and schema, and SELECT on it.`;
      return failed(title, `${table} cannot be read: ${error.message.replace(/\s+/g, " ")}`, fix);
    }
    if (!streamed && !updatedInPlace) return ok(title, `${table} can be read`);

    const scope = `IN SCHEMA ${quoteName(database, schema)}`;
    const shown = await this.shown("TABLES", name, scope);
    const { change_tracking: tracking, owner } = shown ?? (await this.shown("VIEWS", name, scope)) ?? {};
    if (tracking === "ON") return ok(title, `${table} can be read, and tracks its changes`);
    if (owner && this.privileges.includes(owner))
      return ok(title, `${table} is the role's own, so its first stream turns on change tracking`);
    const fix = `As its owner: ALTER ${shown ? "TABLE" : "VIEW"} ${table} SET CHANGE_TRACKING = TRUE;`;
    return failed(title, `${table} does not track its changes, which a stream needs.`, fix);
  }

  private async stage({ label }: Source, stage: Stage): Promise<Check> {
    const [title, location] = [`Source ${label}`, locationOf(stage)];
    try {
      await this.connection.execute(`DESCRIBE FILE FORMAT ${objectId(stage.format)}`);
      await this.connection.execute(`LIST ${quoteText(location)}`);
      return ok(title, `${location} and its file format can be read`);
    } catch (error) {
      if (!(error instanceof SqlError)) throw error;
      const fix = `If they exist, grant ${this.privileges.role} USAGE on their schemas and the format, and READ or USAGE on the stage.`;
      return failed(title, `${location} cannot be copied from: ${error.message.replace(/\s+/g, " ")}`, fix);
    }
  }

  private async shown(kinds: string, name: string, scope = ""): Promise<Row | undefined> {
    const pattern = quoteText(name.replaceAll("\\", "_"));
    return records(await this.connection.execute(`SHOW ${kinds} LIKE ${pattern} ${scope}`)).find(
      (row) => row.name === name,
    );
  }
}

const CREATED_IN: Readonly<Record<keyof Vault["settings"]["schemas"], readonly string[]>> = {
  landing: ["TABLE"],
  staging: ["VIEW", "STREAM"],
  vault: ["TABLE", "VIEW", "FUNCTION"],
  utilities: ["TABLE", "TASK"],
  marts: ["VIEW"],
};
