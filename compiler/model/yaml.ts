import { Lexer, LineCounter, isAlias, isMap, isScalar, isSeq, parseDocument } from "yaml";
import type { Alias, Node, Scalar, YAMLError, YAMLMap, YAMLSeq } from "yaml";
import { entriesInOrder, isMapping, isQuotedIn, markQuoted, placeIn, setAt, type Mapping } from "./places";
import type { Path, Place, Problems } from "./problems";

/** Counted with every alias written out, so that a small file cannot stand for an enormous model. */
const MOST_VALUES = 500_000;
const MOST_CHARACTERS = 50_000_000;
const DEEPEST = 60;
const MOST_SYNTAX_ERRORS = 5;

const SYNTAX_FIXES: Partial<Record<YAMLError["code"], string>> = {
  MULTIPLE_DOCS: "Keep one document in a file, and bring in others with `include`.",
  BLOCK_AS_IMPLICIT_KEY: 'Check the indentation, and put text that holds ": " in quotes.',
};

// YAML forbids braces and commas in plain text between brackets, yet `{mode: ${MODE}}` is natural to write.
// So they pass the parser as characters that Unicode reserves for a program's internal use.
const PUNCTUATION = "{},";
const STAND_INS = "\uFDD0\uFDD1\uFDD2";

function maskVariables(text: string): string {
  return text.replace(/\$\{\w+(?::-[^{}\n]*)?\}/g, (variable) =>
    variable.replace(/[{},]/g, (mark) => STAND_INS.charAt(PUNCTUATION.indexOf(mark))),
  );
}

function unmask(text: string): string {
  return text.replace(/[\uFDD0-\uFDD2]/g, (standIn) => PUNCTUATION.charAt(STAND_INS.indexOf(standIn)));
}

class TooLarge extends Error {}

/** Below this length, no text can keep the parser busy. */
const SHORT_TEXT = 20_000;

/** The parser needs about 1 kB for each value, so a text that is past the limits must be refused before it starts. */
function requireModest(text: string): void {
  let [values, separators, depth] = [0, 0, 0];
  for (const token of text.length > SHORT_TEXT ? new Lexer().lex(text) : []) {
    if (token === "[" || token === "{") depth++;
    if (token === "]" || token === "}") depth--;
    // The lexer announces each scalar without quotes by a unit separator.
    if (token === "\x1F" || /^["'*&![{]/.test(token)) values++;
    else if (/^[-,:?\]}]$/.test(token)) separators++;
    if (values > MOST_VALUES || separators > 2 * MOST_VALUES || depth > DEEPEST) throw new TooLarge();
  }
}

/** What editors and web pages slip into a file, and the parser reports only by its effect on a later line. */
const SLIPS: readonly (readonly [RegExp, string])[] = [
  [/^```/m, "starts with ```: remove that line"],
  [/^ *\t/m, "is indented with a tab: use spaces"],
  [/(^ *|:)\u00A0/m, "has a no-break space: use a plain one"],
];

function slipIn(text: string): string | undefined {
  const [pattern, advice] = SLIPS.find(([pattern]) => pattern.test(text)) ?? [];
  return pattern && `Line ${text.slice(0, text.search(pattern)).split("\n").length} ${advice}.`;
}

/**
 * Reads YAML or JSON as plain data whose lines `locate` can find. Every scalar but null stays the text that was
 * written, so `007` keeps its zeros. Gives `undefined`, and adds to `problems`, if the text cannot be read.
 */
export function parseYaml(text: string, file: string, problems: Problems): unknown {
  const lineCounter = new LineCounter();
  const placeOf = (offset: number): Place => ({ file, line: lineCounter.linePos(offset).line });
  try {
    // The library's own check for repeated keys takes quadratic time.
    const options = { lineCounter, uniqueKeys: false, prettyErrors: false };
    const plain = maskVariables(text.replace(/\r\n?/g, "\n"));
    requireModest(plain);
    const document = parseDocument(plain, options);
    if (document.errors.some(({ code }) => code === "RESOURCE_EXHAUSTION")) throw new TooLarge();
    for (const { code, message, pos } of document.errors.slice(0, MOST_SYNTAX_ERRORS)) {
      const cause = code === "MULTIPLE_DOCS" ? "The file holds several documents" : unmask(message).replace(/\.$/, "");
      const fix =
        slipIn(plain) ??
        SYNTAX_FIXES[code] ??
        "Check the brackets, quotes and indentation here and on the lines before.";
      problems.add("syntax", [], `This is not valid YAML: ${cause}.`, fix, placeOf(pos[0]));
    }
    return document.errors.length > 0 ? undefined : new Converter(placeOf, problems).convert(document.contents, []);
  } catch (error) {
    if (!(error instanceof TooLarge || error instanceof RangeError)) throw error;
    const cause = `The file is past the limit of ${MOST_VALUES} values, ${MOST_CHARACTERS} characters or ${DEEPEST} levels, with its aliases written out.`;
    problems.add("limit", [], cause, "Split it, nest less, or use fewer aliases within aliases.", { file, line: 1 });
    return undefined;
  }
}

interface Size {
  values: number;
  characters: number;
}

class Converter {
  private readonly anchors = new Map<string, Size & { readonly value: unknown; readonly quoted: boolean }>();
  private readonly size: Size = { values: 0, characters: 0 };

  constructor(
    private readonly placeOf: (offset: number) => Place,
    private readonly problems: Problems,
  ) {}

  convert(node: unknown, path: Path): unknown {
    if (path.length > DEEPEST) throw new TooLarge();
    if (isAlias(node)) return this.follow(node, path);
    if (!isScalar(node) && !isMap(node) && !isSeq(node)) return null;

    const before = { ...this.size };
    const value = this.valueOf(node, path);
    this.grow({ values: 1, characters: typeof value === "string" ? value.length : 0 });
    if (node.anchor) {
      const { values, characters } = this.size;
      this.anchors.set(node.anchor, {
        value,
        quoted: this.isQuoted(node),
        values: values - before.values,
        characters: characters - before.characters,
      });
    }
    return value;
  }

  private valueOf(node: Scalar | YAMLMap | YAMLSeq, path: Path): unknown {
    if (isMap(node)) return this.mapping(node, path);
    if (isSeq(node)) return this.list(node.items, path);
    return node.value === null ? null : unmask(node.source ?? String(node.value));
  }

  private grow({ values, characters }: Size): void {
    this.size.values += values;
    this.size.characters += characters;
    if (this.size.values > MOST_VALUES || this.size.characters > MOST_CHARACTERS) throw new TooLarge();
  }

  private follow(alias: Alias, path: Path): unknown {
    const anchored = this.anchors.get(alias.source);
    if (anchored) this.grow(anchored);
    else {
      const fix = `Complete the value marked &${alias.source} first, or put text that starts with * in quotes.`;
      this.problems.add("syntax", path, `The alias *${alias.source} has no anchor before it.`, fix, this.at(alias));
    }
    return anchored?.value ?? null;
  }

  private list(items: readonly unknown[], path: Path): unknown[] {
    const list: unknown[] = [];
    items.forEach((item, index) => {
      setAt(list, index, this.convert(item, [...path, index]), this.at(item));
      if (this.isQuoted(item)) markQuoted(list, index);
    });
    return list;
  }

  private mapping(node: YAMLMap, path: Path): Mapping {
    const mapping: Mapping = {};
    const merged: unknown[] = [];
    for (const pair of node.items) {
      const written = this.convert(pair.key, path) ?? (isScalar(pair.key) ? pair.key.source : "");
      const place = this.at(pair.key ?? node);
      const key = String(written);
      const value = this.convert(pair.value, [...path, key]);
      if (typeof written !== "string") {
        this.problems.add("syntax", path, "A key here is a list or a map.", "Put it in quotes if it is text.", place);
      } else if (key === "<<" && [value].flat().every(isMapping)) merged.push(value);
      else if (Object.hasOwn(mapping, key)) {
        const cause = `"${key}" is given twice, here and on line ${placeIn(mapping, key)?.line}.`;
        this.problems.add("duplicate", [...path, key], cause, "Remove or rename one of them.", place);
      } else {
        setAt(mapping, key, value, place);
        if (this.isQuoted(pair.value)) markQuoted(mapping, key);
      }
    }
    for (const other of merged.flat().filter(isMapping)) {
      for (const [key, value] of entriesInOrder(other)) {
        if (Object.hasOwn(mapping, key)) continue;
        setAt(mapping, key, value, placeIn(other, key));
        if (isQuotedIn(other, key)) markQuoted(mapping, key);
      }
    }
    return mapping;
  }

  private isQuoted(node: unknown): boolean {
    if (isAlias(node)) return this.anchors.get(node.source)?.quoted ?? false;
    return isScalar(node) && node.type !== "PLAIN";
  }

  private at(node: unknown): Place {
    return this.placeOf((node as Node | null)?.range?.[0] ?? 0);
  }
}
