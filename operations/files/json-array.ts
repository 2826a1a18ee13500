import { Tokenizer, TokenParser, TokenType } from "@streamparser/json";
import { messageOf } from "../errors";
import { FileError, LONGEST_ROW } from "./table";

/** Remembers how each number is written, since parsing it would round it. */
class ExactTokenizer extends Tokenizer {
  lastNumber = "";

  protected override parseNumber(written: string): number {
    this.lastNumber = written;
    return Number(written);
  }
}

/** The text of each element of a JSON array. */
export async function* elementsOf(pieces: AsyncIterable<string>): AsyncGenerator<string> {
  const tokenizer = new ExactTokenizer();
  const parser = new TokenParser({ paths: ["$.*"], keepStack: false });
  const ready: string[] = [];
  let [element, elements, unfinished] = ["", 0, 0];
  tokenizer.onToken = (parsed) => {
    const { token, value } = parsed;
    if (token === TokenType.NUMBER) element += tokenizer.lastNumber;
    else element += token === TokenType.STRING ? JSON.stringify(value) : String(value);
    parser.write(parsed);
  };
  parser.onValue = () => {
    // It starts with the array's bracket, or with the comma before it.
    ready.push(element.slice(1));
    [element, elements, unfinished] = ["", elements + 1, 0];
  };
  const parse = (step: () => void): void => {
    try {
      step();
    } catch (error) {
      throw new FileError(`it is not valid JSON at element ${elements + 1} of its array (${messageOf(error)}).`);
    }
  };
  for await (const piece of pieces) {
    parse(() => tokenizer.write(piece));
    yield* ready.splice(0);
    if ((unfinished += piece.length) > LONGEST_ROW)
      throw new FileError(`element ${elements + 1} has more than ${LONGEST_ROW / 1024 ** 2} MB, which is the limit.`);
  }
  parse(() => tokenizer.end());
  if (!parser.isEnded) throw new FileError(`it ends in element ${elements + 1} of its array. Export it again.`);
}
