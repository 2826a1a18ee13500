// A workbook is a zip archive of XML parts.
import { stat } from "node:fs/promises";
import { parser } from "sax";
import { type Entry, openPromise, type ZipFile } from "yauzl";
import { messageOf } from "../../errors";
import { FileError, LONGEST_ROW } from "../table";
import { checkGrowth } from "../unpacking";

const MOST_PARTS = 10_000;
const DEEPEST = 100;
const LARGEST_KEPT_PART = 256 * 1024 ** 2;

export interface XmlEvent {
  readonly kind: "open" | "text" | "close";
  /** Of the element, without a namespace. */
  readonly name: string;
  readonly attributes: Readonly<Record<string, string>>;
  readonly text: string;
}

export function damaged(cause: string): FileError {
  return new FileError(`it is not a whole workbook (${cause}). Save it again.`);
}

export class WorkbookPackage {
  private constructor(
    private readonly zip: ZipFile,
    private readonly entries: ReadonlyMap<string, Entry>,
    readonly bytes: number,
  ) {}

  static async use<T>(path: string, work: (parts: WorkbookPackage) => Promise<T>): Promise<T> {
    const refuse = (error: unknown): never => {
      throw error instanceof FileError ? error : damaged(messageOf(error));
    };
    const zip = await openPromise(path, { autoClose: false }).catch(refuse);
    try {
      const { size } = await stat(path);
      return await work(new WorkbookPackage(zip, await entriesOf(zip, size).catch(refuse), size));
    } finally {
      zip.close();
    }
  }

  /** What a part holds, in batches. */
  async *events(part: string): AsyncGenerator<XmlEvent[]> {
    const entry = this.entries.get(part.toLowerCase());
    if (!entry) throw damaged(`it lacks ${part}`);
    const [xml, events, open] = [parser(true), [] as XmlEvent[], [] as string[]];
    let textLength = 0;
    xml.onopentag = (tag) => {
      const name = tag.name.slice(tag.name.indexOf(":") + 1);
      if (open.push(name) > DEEPEST) throw new Error(`${part} is nested too deeply`);
      events.push({ kind: "open", name, attributes: tag.attributes as Record<string, string>, text: "" });
      textLength = 0;
    };
    xml.ontext = xml.oncdata = (text) => {
      if ((textLength += text.length) > LONGEST_ROW) throw new Error(`${part} has a text of more than 16 MB`);
      events.push({ kind: "text", name: open.at(-1) ?? "", attributes: {}, text });
    };
    xml.onclosetag = () => events.push({ kind: "close", name: open.pop() ?? "", attributes: {}, text: "" });
    xml.onerror = (error) => {
      throw error;
    };
    try {
      for await (const piece of (await this.zip.openReadStreamPromise(entry)).setEncoding("utf8")) {
        xml.write(String(piece));
        yield events.splice(0);
      }
      xml.close();
    } catch (error) {
      throw damaged(messageOf(error).split("\n")[0] ?? "");
    }
  }

  /** For a part whose content is kept in memory, and which a workbook may lack. */
  async each(part: string, visit: (event: XmlEvent) => void): Promise<void> {
    const size = this.entries.get(part.toLowerCase())?.uncompressedSize;
    if (size === undefined) return;
    if (size > LARGEST_KEPT_PART)
      throw new FileError(`its ${part} has more than ${LARGEST_KEPT_PART / 1024 ** 2} MB, which is the limit.`);
    for await (const events of this.events(part)) events.forEach(visit);
  }
}

/** The sizes can be trusted: the library stops reading an entry that outgrows its own. */
async function entriesOf(zip: ZipFile, bytes: number): Promise<Map<string, Entry>> {
  if (zip.entryCount > MOST_PARTS) throw new FileError(`it has more than ${MOST_PARTS} parts, which is the limit.`);
  const entries = new Map<string, Entry>();
  let unpacked = 0;
  for await (const entry of zip.eachEntry()) {
    checkGrowth(bytes, (unpacked += entry.uncompressedSize));
    entries.set(entry.fileName.toLowerCase(), entry);
  }
  return entries;
}
