// TRIM and REPLACE. Most text has nothing to trim or replace, and DuckDB finds that out several times faster than it
// does the work. Nested calls share one such test, since text that none of them would change goes through them all.
import { VARCHAR } from "../../../syntax/data-types";
import { once, text } from "../../../common/duckdb-sql";
import type { Typed } from "../typed";
import { argument, type Call, define, type Definition, type Definitions } from "./definition";

interface Edit {
  /** Conditions, of which one holds for any text that the edit changes. */
  readonly signs: (value: string) => string[];
  readonly apply: (value: string) => string;
}

interface Chain {
  readonly subject: string;
  readonly edits: readonly Edit[];
}

/** How each edited value came about. */
const chains = new WeakMap<Typed, Chain>();

function edited(call: Call, value: Typed, type: Typed["type"], edit: Edit): Typed {
  const before = chains.get(value) ?? { subject: argument(call, value, "text"), edits: [] };
  const chain = { subject: before.subject, edits: [...before.edits, edit] };
  const result = { sql: once([chain.subject], (subject) => guarded(subject, chain.edits)), type };
  chains.set(result, chain);
  return result;
}

function guarded(subject: string, edits: readonly Edit[]): string {
  const signs = edits.flatMap((edit) => edit.signs(subject));
  const changed = edits.reduce((value, edit) => edit.apply(value), subject);
  // `once` leaves a column unbound, which is faster, only if it is mentioned an odd number of times.
  const padding = signs.length % 2 === 0 ? `${subject} IS NOT NULL AND ` : "";
  return `(CASE WHEN ${padding}(${signs.join(" OR ")}) THEN ${changed} ELSE ${subject} END)`;
}

/** The text of an argument that is a constant. */
function known({ type, constant }: Typed): string | undefined {
  return type.kind === "VARCHAR" ? (constant ?? undefined) : undefined;
}

/** Without characters to strip, only the plain space goes. */
const trimming = (name: string, ...ends: string[]): Definition =>
  define(1, 2, (call, value, characters?: Typed) => {
    const type = value.type.kind === "VARCHAR" ? value.type : VARCHAR;
    const stripped = characters ? argument(call, characters, "text") : text(" ");
    const apply = (subject: string): string => `${name}(${subject}, ${stripped})`;
    if (characters && known(characters)?.length !== 1) return { sql: apply(argument(call, value, "text")), type };
    return edited(call, value, type, {
      apply,
      signs: (subject) => ends.map((end) => `${end}(${subject}, ${stripped})`),
    });
  });

const replace = define(2, 3, (call, value, pattern, replacement?: Typed) => {
  const [old, by] = [argument(call, pattern, "text"), replacement ? argument(call, replacement, "text") : text("")];
  const apply = (subject: string): string => `replace(${subject}, ${old}, ${by})`;
  if (known(pattern)?.length !== 1 || (replacement && known(replacement) === undefined)) {
    return { sql: apply(argument(call, value, "text")), type: VARCHAR };
  }
  return edited(call, value, VARCHAR, { apply, signs: (subject) => [`contains(${subject}, ${old})`] });
});

export const EDIT_FUNCTIONS: Definitions = {
  TRIM: trimming("trim", "starts_with", "ends_with"),
  LTRIM: trimming("ltrim", "starts_with"),
  RTRIM: trimming("rtrim", "ends_with"),
  REPLACE: replace,
};
