import type { Result } from "../../../syntax/connection";
import { accountObject } from "../access";
import type { CatalogObject, ObjectKind } from "../catalog";
import type { Configurable } from "../objects";
import { DATABASE, SCHEMA, TABLE, WAREHOUSE } from "../objects";
import { tabulate } from "../results";
import type { LocalSession } from "../session";
import { RETENTION, SESSION_PARAMETERS, setterOf, type Setting, type SettingRules } from "../settings";
import { readLike } from "../show";
import { acceptKind, type Handler } from "../statements/grammar";
import { WAREHOUSE_PARAMETERS } from "../statements/warehouses";

/** A kind of object whose parameters SHOW PARAMETERS lists. */
export interface Parameterized<T extends CatalogObject = CatalogObject> extends ObjectKind<T> {
  readonly parameters: SettingRules;
  /** Those that the object itself sets. */
  settingsOf(object: T): Configurable["settings"];
}

function listing(
  session: LocalSession,
  object: Configurable,
  rules: SettingRules,
  like: (name: string) => boolean,
): Result {
  const setter = (name: string): Configurable | undefined => setterOf(session.account.catalog, object, name);
  return tabulate<[string, Setting]>(
    {
      key: (name) => name,
      value: (name, rule) => setter(name)?.settings[name] ?? rule.default,
      default: (_name, rule) => rule.default,
      level: (name) => setter(name)?.kind ?? "",
      description: () => "",
      type: (_name, rule) => rule.type,
    },
    Object.entries(rules)
      .filter(([name]) => like(name))
      .sort(([a], [b]) => (a < b ? -1 : 1)),
  );
}

const settingsOf = (object: Configurable): Configurable["settings"] => object.settings;

const OWN: readonly Parameterized<Configurable>[] = [
  { ...WAREHOUSE, parameters: WAREHOUSE_PARAMETERS, settingsOf },
  ...[DATABASE, SCHEMA, TABLE].map((kind) => ({ ...kind, parameters: RETENTION, settingsOf })),
];

export function showParameters(kinds: readonly ObjectKind<CatalogObject>[]): Handler {
  const parameterized = [...OWN, ...kinds.filter((kind): kind is Parameterized => "parameters" in kind)];
  return {
    starts: ["SHOW PARAMETERS"],
    parse(cursor) {
      cursor.expect("SHOW", "PARAMETERS");
      const like = readLike(cursor);
      const kind = cursor.acceptAny("IN", "FOR") && acceptKind<Parameterized>(cursor, parameterized);
      const name = kind ? cursor.name() : [];
      const ofAccount = !kind && cursor.acceptAny("ACCOUNT", "SESSION") === "ACCOUNT";
      return async (session) => {
        const account = accountObject(session.account.catalog);
        if (ofAccount) return listing(session, account, { ...SESSION_PARAMETERS, ...RETENTION }, like);
        if (!kind)
          return listing(
            session,
            { ...account, kind: "SESSION", settings: session.settings },
            SESSION_PARAMETERS,
            like,
          );
        const object = session.require(kind, name);
        return listing(session, { ...object, settings: kind.settingsOf(object) }, kind.parameters, like);
      };
    },
  };
}
