// The `vault.hash` under which a project's hashes come out.
import type { VaultSettings } from "../../compiler/model";
import { PACKAGES, type Tool } from "./macros";
import type { DbtProject } from "./project";
import type { Hashed } from "./stage";
import { isTrue, listOf, mapOf, textOf } from "./values";
import { commonest, type VaultModels } from "./vault-models";

type Hash = NonNullable<VaultSettings["hash"]>;

export interface HashReading {
  readonly hash: Hash;
  /** As the project pins it. */
  readonly version?: string;
  /** What may make the project's hashes differ from these. */
  readonly doubts: readonly string[];
}

export function readHashSettings(tool: Tool, project: DbtProject, { evaluator, stages }: VaultModels): HashReading {
  const [pinned] = project.versionsOf(PACKAGES[tool]);
  const version = pinned === undefined ? undefined : listOf(pinned).join(", ");
  const unknown = new Set<string>();
  const variable = (name: string): string | undefined => {
    const given = evaluator.variable(name);
    const value = mapOf(given).snowflake ?? given;
    const text = typeof value === "string" && !value.includes("{") ? value : evaluator.setting(value);
    if (value !== undefined && value !== null && text === undefined)
      unknown.add(`Only dbt can work out the var ${name}. Give it with --var.`);
    return text;
  };
  const trimmings = [...stages.values()].flatMap(({ hashes }) =>
    [...hashes.values()].flatMap(({ trimming }) => trimming ?? []),
  );
  const { hash, doubts } = tool === "automatedv" ? automateDv(variable) : datavault4dbt(variable, version, trimmings);
  const overriders = listOf(project.settings.dispatch)
    .map(mapOf)
    .filter((entry) => PACKAGES[tool].includes(textOf(entry.macro_namespace) ?? ""))
    .flatMap((entry) => listOf(entry.search_order).map(String))
    .filter((name) => !PACKAGES[tool].includes(name));
  const overridden = overriders.map(
    (name) => `Macros of ${name} may replace the package's, and hash or load otherwise.`,
  );
  return { hash, version, doubts: [...unknown, ...doubts, ...overridden] };
}

type Variable = (name: string) => string | undefined;

function automateDv(variable: Variable): HashReading {
  const algorithms = new Map([
    ["SHA", "sha256"],
    ["SHA1", "sha1"],
  ] as const);
  const hash: Hash = {
    recipe: "automatedv",
    algorithm: new Map<string, Hash["algorithm"]>(algorithms).get(variable("hash")?.toUpperCase() ?? "") ?? "md5",
    separator: unless("||", variable("concat_string")),
    nullText: unless("^^", variable("null_placeholder_string")),
    upperCase: variable("hash_content_casing")?.toLowerCase() === "disabled" ? [] : undefined,
  };
  return { hash, doubts: [] };
}

/** Vars that change a hash, and that no key of the model follows, with their defaults. */
const UNFOLLOWED = {
  quote_character: '"',
  quote_character_replacement: "dv4dbt-quote-replacement",
  concat_string_replacement: "dv4dbt-concat-replacement",
  null_placeholder_string_replacement: "dv4dbt-null-replacement",
};

function datavault4dbt(
  prefixed: Variable,
  pinned: string | undefined,
  trimmings: readonly NonNullable<Hashed["trimming"]>[],
): HashReading {
  const variable: Variable = (name) => prefixed(`datavault4dbt.${name}`);
  const isFirst = pinned !== undefined && (/^[v=]*1\./.test(pinned) || /<\s*(1\.|2(\.0)*(,|$))|<=\s*1\./.test(pinned));
  // A flag that the project does not set is false, whatever the package's manual says. Version 1 reads both backwards.
  const flags = { keys: "hashkey_input_case_sensitive", hashdiffs: "hashdiff_input_case_sensitive" };
  const upperCase = (["keys", "hashdiffs"] as const).filter((part) => isTrue(variable(flags[part])) === isFirst);
  // From 1.16 to the end of version 1, a hashdiff is trimmed only if it asks for that itself.
  const minor = Number(/^[v=]*1\.(\d+)/.exec(pinned ?? "")?.[1] ?? Infinity);
  const usually = isFirst ? minor < 16 : isTrue(variable("hashdiff_use_trim") ?? true);
  const asked = trimmings.map(({ values }) => (isFirst && minor < 16) || (values ?? usually));
  const trims = commonest(asked) ?? usually;
  const algorithms = new Map<string, Hash["algorithm"]>([
    ["SHA", "sha1"],
    ["SHA1", "sha1"],
    ["SHA2", "sha256"],
    ["SHA256", "sha256"],
  ]);
  const hash: Hash = {
    recipe: "datavault4dbt",
    version: isFirst ? 1 : 2,
    algorithm: algorithms.get(variable("hash")?.toUpperCase() ?? "") ?? "md5",
    format: /binary/i.test(variable("hash_datatype") ?? "") ? "binary" : "hex",
    separator: isFirst ? undefined : unless("||", variable("concat_string")),
    nullText: isFirst ? undefined : unless("^^", variable("null_placeholder_string")),
    upperCase: upperCase.join() === (isFirst ? "hashdiffs" : "keys") ? undefined : upperCase,
    trimHashdiffs: trims ? undefined : false,
  };
  const doubts = Object.entries(UNFOLLOWED)
    .filter(([name, usual]) => (variable(name)?.toLowerCase() ?? usual) !== usual)
    .map(([name]) => `The project sets datavault4dbt.${name}, which no recipe follows.`);
  if (asked.includes(!trims)) {
    doubts.push(
      `Its hashdiffs differ in use_trim. The vault ${trims ? "ignores" : "stores"} a change of padding in all of them.`,
    );
  }
  if (trimmings.some(({ lastNulls }) => lastNulls)) {
    doubts.push(
      "A hashdiff has use_rtrim, which no recipe follows. If dv adopt refuses its satellite, bring that over with --from.",
    );
  }
  if (!/^[v=]*\d|</.test(pinned ?? "")) {
    doubts.push("Nothing pins datavault4dbt to a major version, and 1 hashes otherwise than 2.");
  }
  if (/^v?1\.0\.(\d|10)$/.test(pinned ?? ""))
    doubts.push("Before 1.0.11, datavault4dbt put other quotes around values.");
  return { hash, doubts };
}

function unless(usual: string, value: string | undefined): string | undefined {
  return value === usual ? undefined : value;
}
