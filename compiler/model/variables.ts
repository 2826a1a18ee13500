import { childOf, entriesInOrder, isMapping, placeIn, setAt } from "./places";
import type { Path, Place, Problems } from "./problems";

export type Variables = Readonly<Record<string, string | undefined>>;

/** `$${`, which stands for `${` itself; a variable; or the start of one that is badly formed. */
const REFERENCE = /\$\$\{|\$\{([A-Za-z_]\w*)(?::-([^{}]*))?\}|\$\{/g;

const SQL_KEYS = ["derive", "where", "deletedWhen", "query", "checks"];
const QUOTED = String.raw`'(?:[^'\\]|\\.)*'|\$\$(?!\{).*?\$\$`;
/** The model cannot be read again without such a name. */
const TABLE_NAME = String.raw`\b(?:IDENTIFIER|TABLE)\s*\(\s*(?:${QUOTED})`;
/** What may hold a quote without starting a literal: a variable, a quoted name or a comment. */
const NO_LITERAL = String.raw`\$\{[^{}]*\}|"[^"]*"|(?:--|//)[^\n]*|/\*.*?\*/`;
const LITERAL = new RegExp(`(${QUOTED})|${TABLE_NAME}|${NO_LITERAL}`, "gis");

/**
 * A copy of `data` with `${NAME}` and `${NAME:-default}` filled in. It works on text that is already parsed, so no
 * value can add a key or end a quote, and a value is never searched for further variables.
 *
 * A variable inside a literal of a source's SQL may be a secret, such as a salt. `concealed` is given each such text,
 * with the same text in which those variables are not filled in.
 */
export function fillVariables(
  data: unknown,
  variables: Variables,
  problems: Problems,
  concealed?: Map<unknown, string>,
): unknown {
  function fillText(text: string, path: Path, place: Place | undefined): string {
    if (!text.includes("${")) return text;
    return text.replace(REFERENCE, (written, name?: string, fallback?: string) => {
      if (written === "$${") return "${";
      if (name === undefined) {
        const fix = "Write ${NAME} or ${NAME:-default}, or $${ for the two characters themselves.";
        problems.add("variable", path, `"${text}" holds a variable that is badly formed.`, fix, place);
        return written;
      }
      const given = childOf(variables, name) as string | undefined;
      const value = given === "" ? (fallback ?? given) : (given ?? fallback);
      if (value !== undefined) return value;
      const fix = `Pass --var ${name}=value, set it in the stack's config or the environment, or write \${${name}:-default}.`;
      problems.add("variable", path, `The variable ${name} is not set.`, fix, place);
      return written;
    });
  }

  function fillValue(text: string, path: Path, place: Place | undefined): string {
    const filled = fillText(text, path, place);
    if (filled !== text && path[0] === "sources" && SQL_KEYS.includes(String(path[2]))) {
      const escaped = text.replace(LITERAL, (part, literal?: string) =>
        literal ? part.replace(/(?<!\$)\$\{/g, () => "$${") : part,
      );
      concealed?.set(filled, fillText(escaped, path, place));
    }
    return filled;
  }

  function fill(value: unknown, path: Path, place?: Place): unknown {
    // A value that variables leave empty counts as left out, as in `ticket: ${TICKET:-}`.
    if (typeof value === "string") return value && (fillValue(value, path, place) || null);
    if (!Array.isArray(value) && !isMapping(value)) return value;
    const copy = Array.isArray(value) ? [] : {};
    for (const [written, child] of entriesInOrder(value)) {
      const at = placeIn(value, written);
      const key = Array.isArray(value) ? Number(written) : orderedKey(fillText(written, [...path, written], at));
      if (Object.hasOwn(copy, key)) {
        problems.add("duplicate", [...path, key], `"${key}" is given twice.`, "Remove or rename one of them.", at);
      } else setAt(copy, key, fill(child, [...path, key], at), at);
    }
    return copy;
  }

  return fill(data, []);
}

/** JavaScript moves keys of digits to the front of an object. In quotes they name the same thing, and stay in place. */
function orderedKey(key: string): string {
  return /^\d+$/.test(key) ? `"${key}"` : key;
}
