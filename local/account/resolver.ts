import type { Variable } from "../../syntax/ast";
import { formatDataType } from "../../syntax/data-types";
import { screened, screenOf } from "../policies/applying";
import type { Action, Argument, Environment, Relation, RelationColumn, Target, TranslatedQuery } from "../query";
import { cast, coerce, fromCell, type Typed, type ValueContext } from "../values";
import type { CatalogObject, Path } from "./catalog";
import { compilationError, displayName, doesNotExist, notSupported } from "./errors";
import type { Binds } from "./extension";
import { INFORMATION_SCHEMA } from "./metadata/information-schema";
import { Names } from "./names";
import {
  DATABASE,
  DYNAMIC_TABLE,
  isKind,
  STREAM,
  TABLE,
  type DynamicTable,
  type SqlFunction,
  type Table,
  type View,
} from "./objects";
import { sessionFunction, tableFunction } from "./session-functions";
import { rowsOf, stamps } from "./storage";
import { readStream } from "./stream-reading";
import type { Translation } from "./translation";

interface Setting {
  readonly binds?: Binds;
  /** The views and functions whose text is being read, outermost first. */
  readonly within?: readonly CatalogObject[];
  /** What to read in place of a table's current rows. */
  readonly version?: (table: Table) => string;
  readonly args?: ReadonlyMap<string, Typed>;
  /** Within a dynamic table: its owner, who refreshes it in a session of its own. */
  readonly refresher?: string;
  /** Within a policy: the role whose statement or view reads the column. */
  readonly invoker?: string;
}

/** Gives the translator the meaning of names, for a statement or for a stored query inside it. */
export class Resolver implements Environment {
  constructor(
    readonly translation: Translation,
    readonly names: Names,
    private readonly setting: Setting,
  ) {}

  get values(): ValueContext {
    return this.translation.values;
  }

  /** The roles that policies go by. */
  get sessionRoles(): readonly [primary: string, ...secondary: string[]] {
    const { role, secondaryRoles } = this.translation.session;
    return this.setting.refresher === undefined ? [role, ...secondaryRoles] : [this.setting.refresher];
  }

  get invoker(): string {
    return this.setting.invoker ?? this.names.place.role;
  }

  /** A stored query finds names from its own schema, with its owner's rights. */
  inside(object: CatalogObject, more: Setting = {}): Resolver {
    const { within = [], version } = this.setting;
    const refresher = object.kind === DYNAMIC_TABLE.name ? object.owner : this.setting.refresher;
    const { account, temporary } = this.translation.session;
    if (within.some(({ kind, path }) => kind === object.kind && displayName(path) === displayName(object.path))) {
      throw compilationError(`The definition of '${displayName(object.path)}' refers to itself.`);
    }
    const [database, schema] = object.path;
    const names = new Names(account.catalog, temporary, { database, schema, role: object.owner });
    return new Resolver(this.translation, names, { within: [...within, object], version, refresher, ...more });
  }

  relation(name: Path): Relation {
    const piped = /^\$\d+$/.test(name.join()) && this.translation.session.piped[Number(name.join().slice(1)) - 1];
    if (piped) return this.translation.listed(piped.columns, async () => piped.rows);
    const path = this.names.complete(TABLE, name);
    if (path[1] === "INFORMATION_SCHEMA") return this.metadataView(path);
    const object = this.names.relation(name);
    this.names.access.require("SELECT", object);
    return this.read(object);
  }

  read(object: CatalogObject, version = this.setting.version): Relation {
    this.translation.objects.set(object.id, object);
    this.translation.touchesRows = true;
    const { path } = object;
    if (isKind(TABLE, object)) {
      return screened(this, object, { sql: version?.(object) ?? rowsOf(object), columns: object.columns, path });
    }
    if (isKind(STREAM, object)) return { ...readStream(this, object), path };
    const view = object as View | DynamicTable;
    const query = this.expand(view, version);
    const columns = query.columns.map((column, index) => ({
      ...column,
      name: view.columns[index]?.name ?? column.name,
    }));
    // What a dynamic table's query does is no concern of those who read the table.
    const features = "refreshMode" in view ? undefined : query.features;
    const { sql, narrowed } = query;
    return screened(this, view, {
      sql: `(${sql})`,
      columns,
      path,
      features,
      narrowed: narrowed && ((uses) => `(${narrowed(uses)})`),
    });
  }

  target(name: Path, actions: readonly Action[]): Target {
    const table = this.names.relation(name);
    if (!isKind(TABLE, table)) {
      throw compilationError(
        `${actions[0]} statement's target must be a table, and '${displayName(table.path)}' is a ${table.kind.toLowerCase()}.`,
      );
    }
    for (const action of actions) this.names.access.require(action, table);
    return { ...this.writable(table), screen: screenOf(this, table, table.columns) };
  }

  writable(table: Table): Target {
    const sql = rowsOf(table);
    this.translation.targets.set(sql, table);
    this.translation.touchesRows = true;
    return {
      sql,
      columns: table.columns,
      path: table.path,
      stamps: stamps(table, this.translation.session.transaction.id),
    };
  }

  variable(variable: Variable): Typed {
    const { value, type } = this.translation.session.variable(variable, this.setting.binds ?? (() => undefined));
    return fromCell(value, type);
  }

  argument(name: string): Typed | undefined {
    return this.setting.args?.get(name);
  }

  sessionFunction(name: Path, args: readonly Typed[]): Typed | undefined {
    return sessionFunction(this, name.join("."), args);
  }

  tableFunction(name: Path, args: readonly Argument[]): Relation {
    return tableFunction(this, name, args);
  }

  /** The body of a SQL function, with these arguments in place of its parameters. */
  call(made: SqlFunction, given: ReadonlyMap<string, Typed>): Relation {
    const args = new Map(
      made.parameters.map(({ name, type }) => {
        const value = given.get(name);
        if (!value)
          throw compilationError(`missing required argument [${name}] for function [${displayName(made.path)}]`);
        return [name, coerce(value, type, this.values)];
      }),
    );
    const body = this.translation.storedQuery(made, made.body, this.inside(made, { args }));
    if (body.columns.length !== made.columns.length) {
      throw compilationError(
        `Mismatch between declared return signature column count (${made.columns.length}) and actual column count (${body.columns.length})`,
      );
    }
    const columns = made.columns.map((column, index) => ({ ...column, physical: `c${index + 1}` }));
    const list = columns.map(
      (column, index) => `${this.returned(body.columns[index] ?? column, column)} AS ${column.physical}`,
    );
    return { sql: `(SELECT ${list.join(", ")} FROM (${body.sql}) AS body)`, columns };
  }

  private returned(actual: RelationColumn, declared: RelationColumn): string {
    if (!actual.untyped && actual.type.kind !== declared.type.kind) {
      const [wanted, found] = [declared, actual].map(({ type }) => formatDataType(type));
      throw compilationError(
        `Declared return type '${wanted}' for column '${declared.name}' is incompatible with actual return type '${found}'`,
      );
    }
    return cast({ ...actual, sql: `body.${actual.physical}` }, declared.type, this.values).sql;
  }

  private expand(view: View | DynamicTable, version: Setting["version"]): TranslatedQuery {
    const name = displayName(view.path);
    let query: TranslatedQuery;
    try {
      query = this.translation.storedQuery(view, view.query, this.inside(view, { version }));
    } catch (error) {
      if (!(error instanceof Error && "code" in error)) throw error;
      throw compilationError(`Failure during expansion of view '${name}': ${error.message}`, "002037", "42601");
    }
    if (query.columns.length === view.columns.length) return query;
    const counts = `declared ${view.columns.length} column(s), but view query produces ${query.columns.length} column(s).`;
    throw compilationError(`View definition for '${name}' ${counts}`, "002057", "42601");
  }

  private metadataView(path: Path): Relation {
    const [database = "", , name = ""] = path;
    this.names.require(DATABASE, [database]);
    const view = INFORMATION_SCHEMA.get(name);
    if (!view) throw /^[A-Z_]+$/.test(name) ? notSupported(`INFORMATION_SCHEMA.${name}`) : doesNotExist("OBJECT", path);
    const { translation } = this;
    translation.touchesRows = true;
    return { ...translation.listed(view.columns, (uses) => view.rows(translation.session, database, uses)), path };
  }
}
