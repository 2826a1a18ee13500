// Renders a dbt model, with macros that only record their arguments.
import { messageOf, OperationError } from "../errors";
import { type Arguments, type Host, render, UNKNOWN } from "./jinja";
import { type MacroCall, recordCall, toolOf } from "./macros";
import type { DbtProject, ModelFile } from "./project";
import { type Data, mapOf, member, readYaml, textOf } from "./values";

/** Stands in a model's SQL where it has called a macro that was recorded. */
export const CALLED = "__MACRO__";

/** dbt's target, which a project leaves to its profile. */
export interface Target {
  readonly database: string;
  readonly schema: string;
  /** For `var()` and `env_var()`. The real environment is never read, since it may hold secrets. */
  readonly vars: Readonly<Record<string, string>>;
}

export interface DbtModel {
  readonly name: string;
  readonly config: Data;
  readonly calls: readonly MacroCall[];
  /** Names that may be those of the models that it reads. */
  readonly refs: readonly string[];
  /** The macros that it calls and that are nowhere to be found. */
  readonly unknown: readonly string[];
  /** The vars and environment variables that it has read, each with its value as text. */
  readonly vars: Readonly<Record<string, string>>;
  /** What it has read that only dbt's profile or environment can confirm. */
  readonly assumed: readonly string[];
  readonly sql: string;
  /** Why it could not be rendered to its end. `sql` is then its template. */
  readonly failure?: string;
}

const SQL_OF: Readonly<Record<string, string>> = {
  current_timestamp: "CURRENT_TIMESTAMP()",
  type_timestamp: "TIMESTAMP",
  type_string: "VARCHAR",
  type_int: "INTEGER",
};

const MOST_SECONDS = 120;

export class Evaluator {
  private readonly deadline = Date.now() + MOST_SECONDS * 1000;

  constructor(
    private readonly project: DbtProject,
    private readonly target: Target,
  ) {}

  /** Each template has a limit of its own. This is the one for the whole import. */
  requireTimeLeft(): void {
    if (Date.now() < this.deadline) return;
    throw new OperationError(
      `Importing ${this.project.folder} takes more than ${MOST_SECONDS} seconds. Nothing was written.`,
    );
  }

  variable(name: string, config: Data = {}): unknown {
    const { settings, name: project } = this.project;
    const given = textOf(member(this.target.vars, name)) ?? "";
    // dbt reads --vars as YAML, so a template sees a false or a 1, and no text.
    if (/^(true|false|0|-?[1-9]\d{0,14}|\[.*\])$/i.test(given)) return readYaml(given);
    const places = [this.target.vars, config.vars, member(settings.vars, project), settings.vars];
    return places.map((place) => member(place, name)).find((value) => value !== undefined);
  }

  /** As it runs from day to day, which for an incremental model is not as it first ran. */
  model(file: ModelFile): DbtModel {
    const first = this.rendered(file, recording(file.config));
    return first.config.materialized === "incremental" && first.asksIfIncremental
      ? this.rendered(file, { ...recording(file.config), isIncremental: true })
      : first;
  }

  private rendered({ name, path }: ModelFile, record: Recording): DbtModel & Recording {
    this.requireTimeLeft();
    let template = "";
    try {
      template = this.project.read(path);
      if (/\btarget\.name\b/.test(template) && this.target.vars["target.name"] === undefined)
        record.assumed.push("target.name");
      return { name, sql: render(template, this.host(record, name)), ...record };
    } catch (error) {
      return { name, sql: template, ...record, failure: messageOf(error).split("\n")[0] };
    }
  }

  /** A setting, which may be a template itself. Undefined if it cannot be worked out. */
  setting(value: unknown, variables: Data = {}): string | undefined {
    const text = textOf(value);
    if (!text?.includes("{")) return text;
    this.requireTimeLeft();
    try {
      const host = this.host(recording({}), "");
      const rendered = render(text, { ...host, variables: { ...host.variables, ...variables } }).trim();
      return rendered.includes(UNKNOWN) ? undefined : rendered;
    } catch {
      return undefined;
    }
  }

  private host(record: Recording, model: string): Host {
    const { project, target } = this;
    const { database, schema } = target;
    return {
      variables: {
        target: { name: target.vars["target.name"] ?? "prod", type: "snowflake", database, schema },
        this: { name: model, identifier: model, database, schema },
        model: { name: model },
        project_name: project.name,
        execute: true,
        run_started_at: UNKNOWN,
        invocation_id: UNKNOWN,
      },
      macro(name) {
        const [macro = "", owner, ...more] = name.split(".").reverse();
        return more.length > 0 || toolOf(owner ?? "") ? undefined : project.macrosOf(owner).get(macro);
      },
      call: (name, args) => this.call(name, args, record),
    };
  }

  private call(name: string, args: Arguments, record: Recording): unknown {
    const [first, second = args.named.default] = args.positional;
    switch (name) {
      case "config":
        Object.assign(record.config, args.named, mapOf(first));
        return "";
      case "config.get":
        return member(record.config, String(first)) ?? second ?? null;
      case "ref":
        record.refs.push(String(args.positional.at(-1)));
        return record.refs.at(-1);
      case "source":
        return args.positional.join(".");
      case "var":
      case "env_var":
        return this.given(name, String(first), second, record);
      case "fromyaml":
        return first === UNKNOWN ? first : readYaml(String(first));
      case "fromjson":
        return first === UNKNOWN ? first : JSON.parse(String(first));
      case "tojson":
      case "toyaml":
        return JSON.stringify(first);
      case "dict":
        return { ...mapOf(first), ...args.named };
      case "is_incremental":
        record.asksIfIncremental = true;
        return record.isIncremental ?? false;
      case "log":
      case "print":
        return "";
      case "exceptions.raise_compiler_error":
        throw new Error(String(first));
    }
    const [macro = "", owner = ""] = name.split(".").reverse();
    const tool = toolOf(owner);
    const call = tool && recordCall(tool, macro, args);
    if (call) {
      record.calls.push(call);
      // On a line of its own, or a comment before it would swallow it.
      return `\n${CALLED}\n`;
    }
    const known = member(SQL_OF, macro);
    if (known !== undefined) return known;
    record.unknown.push(name);
    // Such a macro may be given a model's name, to refer to it.
    record.refs.push(...(JSON.stringify(args).match(/\w+/g) ?? []));
    return UNKNOWN;
  }

  private given(kind: string, name: string, otherwise: unknown, record: Recording): unknown {
    const found = kind === "var" ? this.variable(name, record.config) : member(this.target.vars, name);
    const value = found === undefined ? otherwise : found;
    if (value === undefined) return UNKNOWN;
    if (kind === "env_var" && found === undefined) record.assumed.push(name);
    const text = textOf(value);
    if (text) record.vars[name] = text;
    // A var that is a template is often one of the moment, such as run_started_at.
    return typeof value === "string" && value.includes("{{") ? UNKNOWN : value;
  }
}

interface Recording {
  readonly config: Record<string, unknown>;
  readonly calls: MacroCall[];
  readonly refs: string[];
  readonly unknown: string[];
  readonly vars: Record<string, string>;
  readonly assumed: string[];
  readonly isIncremental?: boolean;
  asksIfIncremental?: boolean;
}

function recording(config: Data): Recording {
  return { config: { ...config }, calls: [], refs: [], unknown: [], vars: {}, assumed: [] };
}
