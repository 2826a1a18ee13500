/** What a table remembers of its files: https://docs.snowflake.com/en/user-guide/data-load-considerations-load */
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { LOAD_HISTORY, type LoadedFile, type LoadHistory, type Table } from "../account/objects";
import type { LocalSession } from "../account/session";
import { DAY } from "../account/time";
import type { StagedFile } from "./folders";

const REMEMBERED_FOR = 64 * DAY;

async function checksumOf({ path }: StagedFile): Promise<string> {
  const hash = createHash("md5");
  await pipeline(createReadStream(path), hash);
  return hash.digest("hex");
}

export class LoadedFiles {
  private readonly stored: LoadHistory | undefined;
  private readonly files: Map<string, LoadedFile>;
  private readonly horizon: number;

  /** `stage` tells one stage's files from another's. */
  constructor(
    private readonly session: LocalSession,
    private readonly table: Table,
    private readonly stage: string,
  ) {
    this.stored = session.account.catalog.get(LOAD_HISTORY, [String(table.id)]);
    this.horizon = session.account.now() - REMEMBERED_FOR;
    this.files = new Map(this.stored?.files.filter(([, { loadedOn }]) => loadedOn > this.horizon));
  }

  /** An old file that the table may have forgotten does not count as new. */
  async isNew(file: StagedFile): Promise<boolean> {
    const known = this.files.get(this.keyOf(file));
    if (known) return known.changedOn !== file.changedOn && known.checksum !== (await checksumOf(file));
    return file.changedOn > this.horizon || (this.stored?.createdOn ?? Infinity) > this.horizon;
  }

  /** The history with these files, to be stored with the commit. */
  async with(loaded: readonly StagedFile[]): Promise<LoadHistory> {
    const { account } = this.session;
    const loadedOn = account.now();
    for (const file of loaded) {
      this.files.set(this.keyOf(file), { loadedOn, changedOn: file.changedOn, checksum: await checksumOf(file) });
    }
    const { id, owner } = this.table;
    const first = { kind: LOAD_HISTORY.name, path: [String(id)], id: account.store.nextId(), owner, comment: null };
    return { ...(this.stored ?? { ...first, createdOn: loadedOn }), files: [...this.files] };
  }

  private keyOf({ name }: StagedFile): string {
    return `${this.stage}/${name}`;
  }
}
