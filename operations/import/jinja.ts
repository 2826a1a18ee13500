// Evaluates a stranger's Jinja. The interpreter walks a tree and reaches nothing of the host; this bounds its work.
import { createContext, Script } from "node:vm";
import { Environment, Interpreter, parse, tokenize } from "@huggingface/jinja";
import { messageOf } from "../errors";

const MOST_STEPS = 300_000;
const LARGEST_VALUE = 1_000_000;
const DEEPEST_CALL = 40;
/** Steps are the limit that a template meets. This is for a single step that takes long. */
const MOST_MILLISECONDS = 10_000;

/** Stands in text for what only dbt can work out. It is a name in SQL, and has no letter whose case could change. */
export const UNKNOWN = "_$0$_";

export class TemplateError extends Error {}

export interface Arguments {
  readonly positional: readonly unknown[];
  readonly named: Readonly<Record<string, unknown>>;
}

/** What a template can see. */
export interface Host {
  readonly variables: Readonly<Record<string, unknown>>;
  /** The text of a macro that the project defines, by a name such as `shop.keys`. */
  macro(name: string): string | undefined;
  /** Answers any other call. */
  call(name: string, args: Arguments): unknown;
}

type Value = ReturnType<Interpreter["evaluate"]>;
type Program = ReturnType<typeof parse>;

/** The parts of the library's syntax tree that are read here. */
interface Node {
  readonly type: string;
  readonly value?: unknown;
  readonly callee?: Node;
  readonly args?: readonly Node[];
  readonly object?: Node;
  readonly property?: Node;
  readonly computed?: boolean;
  readonly key?: Node;
  readonly argument?: Node;
  readonly operand?: Node;
  readonly filter?: Node;
}

const CONSTANTS = { true: true, false: false, none: null, True: true, False: false, None: null };
/** Filters of dbt's own, which only say how a value is to be typed. */
const CASTS = new Set(["as_text", "as_native", "as_number", "as_bool"]);

const watchdog = { context: createContext({}), script: new Script("work()") };

export function render(template: string, host: Host): string {
  try {
    watchdog.context.work = (): string => new DbtInterpreter(host).render(template);
    return watchdog.script.runInContext(watchdog.context, { timeout: MOST_MILLISECONDS }) as string;
  } catch (error) {
    const message = messageOf(error);
    throw new TemplateError(/timed out/.test(message) ? "it takes too long" : message);
  }
}

/** The library has neither `do` nor `raw`. */
function compile(template: string): Program {
  const plain = template
    .replace(/\{%-?\s*raw\s*-?%\}([^]*?)\{%-?\s*endraw\s*-?%\}/g, (_, text: string) =>
      text.replaceAll("{", "{{ '{' }}"),
    )
    .replace(/(\{%-?\s*)do\b/g, "$1set _ = ");
  return parse(tokenize(plain));
}

class Returned extends Error {
  constructor(readonly value: Value) {
    super("return() is used outside a macro");
  }
}

class DbtInterpreter extends Interpreter {
  private steps = 0;
  private depth = 0;
  private readonly macros = new Map<string, Value>();

  constructor(private readonly host: Host) {
    super();
    for (const [name, value] of Object.entries({ ...CONSTANTS, ...host.variables })) this.global.set(name, value);
  }

  render(template: string): string {
    return String(this.evaluate(compile(template), new Environment(this.global)).value);
  }

  override evaluate(statement: Node | undefined, scope: Environment): Value {
    this.spend(1);
    const value = this.evaluateOwn(statement, scope) ?? super.evaluate(statement, scope);
    if (statement?.type !== "Identifier" && statement?.type !== "MemberExpression") this.weigh(value);
    return value;
  }

  private evaluateOwn(node: Node | undefined, scope: Environment): Value | undefined {
    if (node?.type === "FilterExpression" && CASTS.has(String(node.filter?.value))) {
      return this.evaluate(node.operand, scope);
    }
    if (node?.type === "MemberExpression") return this.member(node, this.evaluate(node.object, scope), scope);
    if (node?.type !== "CallExpression" || !node.callee) return undefined;
    if (node.callee.callee && pathOf(node.callee.callee)?.join(".") === "adapter.dispatch") {
      return this.callGlobal(this.dispatched(this.argumentsOf(node.callee, scope)), node, scope);
    }
    const path = pathOf(node.callee);
    const isGlobal = path !== undefined && scope.lookupVariable(path[0] ?? "").type === "UndefinedValue";
    if (isGlobal) return this.callGlobal(path.join("."), node, scope);
    return node.callee.object ? this.callMethod(node, scope) : this.callMacro(node, scope);
  }

  /** A part of what is unknown is unknown too. */
  private member(node: Node, target: Value, scope: Environment): Value {
    if (target.value === UNKNOWN) return target;
    const ofTarget: Node = { ...node, object: { type: "Identifier", value: "$target" } };
    return super.evaluate(ofTarget, holding(scope, "$target", target));
  }

  private dispatched({ positional: [macro, owner], named }: Arguments): string {
    const name = (prefix: string): string =>
      [owner ?? named.macro_namespace, `${prefix}__${String(macro)}`].filter(Boolean).join(".");
    return name(this.host.macro(name("snowflake")) === undefined ? "default" : "snowflake");
  }

  private callGlobal(name: string, node: Node, scope: Environment): Value {
    if (name === "return") throw new Returned(this.evaluate(node.args?.[0], scope));
    const macro = this.macros.get(name) ?? this.define(name);
    if (macro) return this.callMacro(withCallee(node, "$macro"), holding(scope, "$macro", macro));
    const args = this.argumentsOf(node, scope);
    return toValue(name === "range" ? range(args.positional.map(Number)) : this.host.call(name, args));
  }

  private define(name: string): Value | undefined {
    const text = this.host.macro(name);
    if (text === undefined) return undefined;
    const scope = new Environment(this.global);
    super.evaluate(compile(text), scope);
    const macro = scope.lookupVariable(name.split(".").at(-1) ?? "");
    this.macros.set(name, macro);
    return macro;
  }

  private callMacro(node: Node, scope: Environment): Value {
    if (++this.depth > DEEPEST_CALL) throw new Error(`its macros call each other more than ${DEEPEST_CALL} deep`);
    try {
      return super.evaluate(node, scope);
    } catch (error) {
      if (error instanceof Returned) return error.value;
      throw error;
    } finally {
      this.depth--;
    }
  }

  /** Adds the methods of Python's that dbt projects use and the library lacks. */
  private callMethod(node: Node, scope: Environment): Value {
    const target = this.evaluate(node.callee?.object, scope);
    const method = node.callee?.computed ? undefined : node.callee?.property?.value;
    const given = (): Value[] => (node.args ?? []).map((argument) => this.evaluate(argument, scope));
    const own: unknown = target.value;
    if (typeof own === "string" && own.includes(UNKNOWN)) return target;
    if (typeof own === "string" && method === "join") return toValue((toData(given()[0]) as unknown[]).join(own));
    if (typeof own === "string" && method === "format") {
      const values = given();
      let next = 0;
      return toValue(own.replace(/\{(\d*)\}/g, (_, at: string) => String(values[at ? Number(at) : next++]?.value)));
    }
    if (Array.isArray(own) && method === "append") own.push(...given());
    else if (Array.isArray(own) && method === "extend") own.push(...(given()[0]?.value as Value[]));
    else if (own instanceof Map && method === "update") {
      for (const [key, value] of given()[0]?.value as Map<string, Value>) own.set(key, value);
    } else {
      return this.callMacro(
        withCallee(node, "$method"),
        holding(scope, "$method", this.member(node.callee ?? node, target, scope)),
      );
    }
    this.weigh(target);
    return toValue(null);
  }

  private argumentsOf({ args = [] }: Node, scope: Environment): Arguments {
    const data = (node: Node | undefined): unknown => {
      const value = this.evaluate(node, scope);
      this.weigh(value);
      return toData(value);
    };
    const [positional, named]: [unknown[], [string, unknown][]] = [[], []];
    for (const node of args) {
      if (node.type === "KeywordArgumentExpression") named.push([String(node.key?.value), data(node.value as Node)]);
      else if (node.type === "KeywordSpreadExpression") named.push(...Object.entries(data(node.argument) ?? {}));
      else if (node.type === "SpreadExpression") positional.push(...(data(node.argument) as unknown[]));
      else positional.push(data(node));
    }
    return { positional, named: Object.fromEntries(named) };
  }

  /** A list that holds one list twice, or itself, is as large as it would be if written out. */
  private weigh(value: Value): void {
    let size = 0;
    for (const waiting = [value]; waiting.length > 0;) {
      const own: unknown = waiting.pop()?.value;
      const members = (own instanceof Map ? [...own.values()] : Array.isArray(own) ? own : []) as Value[];
      size += typeof own === "string" ? own.length : 0;
      if (size > LARGEST_VALUE) throw new Error(`it makes a value of more than ${LARGEST_VALUE} characters`);
      this.spend(members.length);
      for (const member of members) waiting.push(member);
    }
    this.spend(Math.floor(size / 100));
  }

  private spend(steps: number): void {
    this.steps += steps;
    if (this.steps > MOST_STEPS) throw new Error(`it takes more than ${MOST_STEPS} steps`);
  }
}

/** `a.b.c` as its names. */
function pathOf(node: Node): string[] | undefined {
  if (node.type === "Identifier") return [String(node.value)];
  const start = node.object && !node.computed ? pathOf(node.object) : undefined;
  return start && [...start, String(node.property?.value)];
}

function withCallee(node: Node, name: string): Node {
  return { ...node, callee: { type: "Identifier", value: name } };
}

function holding(parent: Environment, name: string, value: Value): Environment {
  const scope = new Environment(parent);
  scope.setVariable(name, value);
  return scope;
}

const LONGEST_RANGE = 10_000;

function range([first = 0, second, step = 1]: number[]): number[] {
  const [start, stop] = second === undefined ? [0, first] : [first, second];
  const length = Math.max(0, Math.ceil((stop - start) / step));
  if (!(length <= LONGEST_RANGE)) throw new Error(`it makes a range of more than ${LONGEST_RANGE} numbers`);
  return Array.from({ length }, (_, index) => start + index * step);
}

function toValue(data: unknown): Value {
  const value = new Environment().set("value", data);
  if (typeof data !== "string" || !data.includes(UNKNOWN)) return value;
  return Object.assign(value, {
    __bool__(): never {
      throw new Error("it decides by something that only dbt can work out");
    },
  });
}

function toData(value: Value | undefined): unknown {
  const own: unknown = value?.value;
  if (Array.isArray(own)) return (own as Value[]).map(toData);
  if (!(own instanceof Map)) return typeof own === "function" ? UNKNOWN : own;
  return Object.fromEntries([...(own as Map<string, Value>)].map(([key, member]) => [key, toData(member)]));
}
