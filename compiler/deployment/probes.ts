// Questions to the account, in a form that both a connection and the Pulumi provider can ask.
import { records, SqlError, type Connection } from "../../syntax/connection";
import { join, list, raw, sql, text, type Sql } from "../sql";
import { chunks } from "./blocks";

export interface Probe {
  /** Unique within one look at a vault. */
  readonly name: string;
  readonly query: string;
  /** Whether it may fail, and then has no rows. Through the provider, every probe is like that. */
  readonly mayFail?: true;
}

export type Answer = readonly Readonly<Record<string, string | null | undefined>>[];

/** Yields the probes that it needs next, and is given their answers. It does no I/O itself. */
export type Inquiry<Result> = Generator<readonly Probe[], Result, readonly Answer[]>;

export async function ask<Result>(connection: Connection, inquiry: Inquiry<Result>): Promise<Result> {
  let step = inquiry.next();
  while (!step.done) {
    const answers: Answer[] = [];
    for (const { query, mayFail } of step.value) {
      const forgive = (error: unknown): Answer | Promise<never> =>
        mayFail && error instanceof SqlError ? [] : Promise.reject(error);
      answers.push(await connection.execute(query).then(records, forgive));
    }
    step = inquiry.next(answers);
  }
  return step.value;
}

/** A probe, and the way to read its answer. */
export interface Question<Row> extends Probe {
  read(answer: Answer | undefined): Row[];
}

export type Fields<Row> = { readonly [Field in keyof Row]-?: Sql };

export function jsonRow<Row>(fields: Fields<Row>): Sql {
  const pairs = Object.entries<Sql>(fields).map(([name, value]) => sql`${text(name)}, ${value}`);
  return sql`OBJECT_CONSTRUCT(${list(pairs)})`;
}

/**
 * The provider turns a failed query into an empty result, and takes only text. It also ignores an error in
 * mid-result. So each row is JSON and says how many rows there are, and there is always one: a manifest that cannot be
 * read must not pass for a missing one, nor half of it for the whole.
 */
export function question<Row>(
  name: string,
  selects: readonly (readonly [Fields<Row>, Sql])[],
  show?: Sql,
): Question<Row> {
  const parts = selects.map(([fields, from]) => `SELECT TO_JSON(${jsonRow(fields)}) AS "row" FROM ${from}`);
  const union = [...parts, `SELECT 'end' AS "row"`].join("\nUNION ALL\n");
  const counted = `SELECT "row", TO_VARCHAR(COUNT(*) OVER ()) AS "rows" FROM (\n${union}\n)`;
  const query = show ? `${show} ->> ${counted}` : counted;
  return {
    name,
    query,
    read(answer = []) {
      const rows = answer.map(({ row }) => row ?? "");
      if (answer[0]?.rows !== String(rows.length)) throw new UnreadableAccount(name, query);
      return rows.filter((row) => row !== "end").map((row) => JSON.parse(row) as Row);
    },
  };
}

export interface Shown<Row> {
  readonly show: Sql;
  readonly fields: Fields<Row>;
  readonly where?: Sql;
}

/** One question about the results of several SHOW statements. In their chain `$1` is the result of the last. */
export function ofShown<Row>(name: string, parts: readonly Shown<Row>[]): Question<Row> {
  const selects = parts.map(({ fields, where }, index) => {
    return [fields, sql`${raw(`$${parts.length - index}`)}${where && sql` WHERE ${where}`}`] as const;
  });
  const shows = parts.map(({ show }) => show);
  return question(name, selects, join(shows, " ->> "));
}

export class UnreadableAccount extends Error {
  constructor(subject: string, query: string) {
    super(
      `The vault's ${subject} could not be read, so nothing was changed. Check that snowflake:warehouse names a ` +
        `warehouse that the role may use, and that the role may read the database. The query was:\n${query.slice(0, 600)}`,
    );
    this.name = "UnreadableAccount";
  }
}

type Rows<Questions> = {
  [Name in keyof Questions]: NonNullable<Questions[Name]> extends Question<infer Row> ? Row[] : never;
};

/** Asks several questions at once. One that is left out has no rows. */
export function* together<Questions extends Record<string, Question<unknown> | undefined>>(
  questions: Questions,
): Inquiry<Rows<Questions>> {
  const asked = Object.values(questions).filter((entry) => entry !== undefined);
  const answers = asked.length > 0 ? yield asked : [];
  const rows = Object.entries(questions).map(([name, entry]) => [
    name,
    entry?.read(answers[asked.indexOf(entry)]) ?? [],
  ]);
  return Object.fromEntries(rows) as Rows<Questions>;
}

/** Keeps a chain of SHOW statements, or a union over objects, short. */
export const OBJECTS_PER_QUERY = 50;

/** The rows of any number of SHOW statements. */
export function allShown<Row>(name: string, parts: readonly Shown<Row>[]): Inquiry<Row[]> {
  return allOf(chunks(parts, OBJECTS_PER_QUERY).map((part, index) => ofShown(`${name}-${index + 1}`, part)));
}

/** The rows of all these questions. */
export function* allOf<Row>(questions: readonly Question<Row>[]): Inquiry<Row[]> {
  const answers = questions.length > 0 ? yield questions : [];
  return questions.flatMap((each, index) => each.read(answers[index]));
}

type Results<Inquiries> = { [Name in keyof Inquiries]: Inquiries[Name] extends Inquiry<infer Result> ? Result : never };

/** Follows several inquiries at once, so that their probes are asked side by side. */
export function* abreast<Inquiries extends Record<string, Inquiry<unknown>>>(
  inquiries: Inquiries,
): Inquiry<Results<Inquiries>> {
  const runs = Object.entries(inquiries).map(([name, inquiry]) => ({ name, inquiry, step: inquiry.next() }));
  while (runs.some(({ step }) => !step.done)) {
    const answers = [...(yield runs.flatMap(({ step }) => (step.done ? [] : step.value)))];
    for (const run of runs) if (!run.step.done) run.step = run.inquiry.next(answers.splice(0, run.step.value.length));
  }
  return Object.fromEntries(runs.map(({ name, step }) => [name, step.value])) as Results<Inquiries>;
}
