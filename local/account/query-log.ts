/** What QUERY_HISTORY reads. It stays out of the account's database, so that a query does not become a write. */
import { appendFileSync, existsSync, readFileSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Path } from "./catalog";

/** As many as QUERY_HISTORY can return. */
const STATEMENTS_KEPT = 10_000;
const KEPT_TEXT = 500;
/** A file of this size gives way to a new one. It holds more than `STATEMENTS_KEPT` of the usual length. */
const FILE_BYTES = 12_000_000;

/** What a statement has used and done, noted while it runs. */
export interface Usage {
  type?: string;
  warehouseSize?: string;
  rowsInserted: number;
}

export interface QueryRecord extends Readonly<Usage> {
  readonly id: string;
  readonly text: string;
  readonly tag: string;
  readonly session: number;
  readonly role: string;
  readonly database?: string;
  readonly schema?: string;
  readonly warehouse?: string;
  readonly task?: Path;
  readonly started: number;
  readonly ended: number;
  readonly rowsProduced?: number;
  readonly failure?: { readonly code: string; readonly message: string };
}

export class QueryLog {
  /** As JSON, which holds on to no long statement. */
  private unsaved: string[] = [];
  private readonly files: readonly [older: string, newer: string] | undefined;

  constructor(directory?: string) {
    if (directory !== undefined) this.files = [join(directory, "queries.1.jsonl"), join(directory, "queries.jsonl")];
  }

  add({ text, failure, ...rest }: QueryRecord): void {
    const [statement, message] = [text.slice(0, KEPT_TEXT), failure?.message.slice(0, KEPT_TEXT) ?? ""];
    const shown = failure && { ...failure, message: this.files ? beforeValues(message) : message };
    this.unsaved.push(
      JSON.stringify({ ...rest, text: this.files ? withoutValues(statement) : statement, failure: shown }),
    );
    if (this.unsaved.length >= 2 * STATEMENTS_KEPT) this.unsaved = this.unsaved.slice(-STATEMENTS_KEPT);
  }

  /** Call it while the account's file is locked. */
  save(): void {
    if (!this.files || this.unsaved.length === 0) return;
    const [older, newer] = this.files;
    if ((statSync(newer, { throwIfNoEntry: false })?.size ?? 0) > FILE_BYTES) renameSync(newer, older);
    // The first line break ends whatever a killed process left unfinished.
    appendFileSync(newer, `\n${this.unsaved.splice(0).join("\n")}`);
  }

  /** In the order in which they ended. */
  read(): QueryRecord[] {
    const saved = (this.files ?? []).filter(existsSync).flatMap((file) => readFileSync(file, "utf8").split("\n"));
    return [...saved, ...this.unsaved].filter(Boolean).slice(-STATEMENTS_KEPT).flatMap(wholeRecord);
  }
}

/** A quoted name, or else a string, comment or number. The text is cut short, so one may lack its end. */
const NAME_OR_VALUE =
  /("[^"]*")|'(?:[^'\\]|\\.?|'')*'?|\$\$.*?(?:\$\$|$)|(?:--|\/\/)[^\n]*|\/\*.*?(?:\*\/|$)|(?<![\w$])\d[\w.]*/gs;

/** Nothing takes a line out of the files again, so a value in them would outlive its deletion from a table. */
const withoutValues = (statement: string): string =>
  statement.replace(NAME_OR_VALUE, (_, name?: string) => name ?? "?");
const beforeValues = (message: string): string => message.replace(/['"[(:].*/s, "...");

function wholeRecord(line: string): QueryRecord[] {
  try {
    return [JSON.parse(line) as QueryRecord];
  } catch {
    return [];
  }
}
