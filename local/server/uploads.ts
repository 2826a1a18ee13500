import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { Cursor } from "../../syntax/cursor";
import { quoteText } from "../../syntax/quoting";
import type { Session } from "../account/extension";
import { flag, oneOf, readSettings, whole } from "../account/settings";
import { makeScratch, type Scratch } from "../../common/scratch-folder";
import { readAddress } from "../stages/locations";
import { type Reply, success } from "./replies";

const OPTIONS = {
  AUTO_COMPRESS: flag(true),
  OVERWRITE: flag(false),
  PARALLEL: whole(4, 1, 99),
  SOURCE_COMPRESSION: oneOf("AUTO_DETECT", "GZIP", "NONE"),
};

/**
 * In the protocol, the driver carries out a PUT itself: it is told where the files go, and never says when they have
 * arrived. So they go to a directory of ours, and from there into the stage before the session's next statement.
 */
export class Uploads {
  private pending?: { readonly scratch: Scratch; readonly stage: string; readonly overwrite: boolean };

  constructor(private readonly session: Session) {}

  /** The reply to a PUT, and nothing for any other statement. */
  async offer(statement: string, queryId: string): Promise<Reply | undefined> {
    if (!/^\s*PUT\s/i.test(statement)) return undefined;
    const cursor = new Cursor(statement);
    cursor.expect("PUT");
    const [source, stage] = [readAddress(cursor), quoteText(readAddress(cursor))];
    const options = readSettings(cursor, OPTIONS);
    cursor.expectEnd();
    await this.session.run(`LIST ${stage}`);

    const overwrite = options.OVERWRITE === "true";
    this.pending = { scratch: makeScratch("dv-upload-"), stage, overwrite };
    return success({
      queryId,
      command: "UPLOAD",
      src_locations: [source.replace(/^file:\/\//i, "")],
      autoCompress: options.AUTO_COMPRESS !== "false",
      sourceCompression: (options.SOURCE_COMPRESSION ?? "AUTO_DETECT").toLowerCase(),
      parallel: Number(options.PARALLEL ?? 4),
      overwrite,
      stageInfo: { locationType: "LOCAL_FS", location: this.pending.scratch.folder, creds: {} },
    });
  }

  async settle(): Promise<void> {
    if (!this.pending) return;
    const { scratch, stage, overwrite } = this.pending;
    this.pending = undefined;
    try {
      for (const name of await readdir(scratch.folder)) {
        const file = quoteText(`file://${join(scratch.folder, name)}`);
        await this.session.run(`PUT ${file} ${stage} AUTO_COMPRESS = FALSE OVERWRITE = ${overwrite}`);
      }
    } finally {
      scratch.remove();
    }
  }
}
