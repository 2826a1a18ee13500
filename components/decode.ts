import { FileError } from "../compiler/model";

/** The characters that Windows-1252 has in place of Latin-1's controls, from 0x80 on. Node's decoder lacks them. */
const WINDOWS_1252 = "€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8DŽ\x8F\x90‘’“”•–—˜™š›œ\x9DžŸ";

export function decode(bytes: Buffer, file: string): string {
  const [first, second] = bytes;
  const bigEndian = (first === 0xfe && second === 0xff) || (first === 0 && second !== 0);
  const littleEndian = (first === 0xff && second === 0xfe) || (first !== 0 && second === 0);
  let text: string;
  try {
    text = new TextDecoder(bigEndian ? "utf-16be" : littleEndian ? "utf-16le" : "utf-8", { fatal: true }).decode(bytes);
  } catch {
    text = bytes.toString("latin1").replace(/[\x80-\x9F]/g, (mark) => WINDOWS_1252.charAt(mark.charCodeAt(0) - 0x80));
  }
  if (text.includes("\0"))
    throw new FileError(`${file} is not a text file.`, "Save the model as YAML or JSON, in UTF-8.");
  return text;
}
