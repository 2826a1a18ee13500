import { rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export interface Patience {
  /** Told once when a wait for another process has become long enough to notice. By default, standard error is. */
  readonly onWait?: (message: string) => void;
  /** @default the variable DV_LOCK_TIMEOUT, or 120 */
  readonly timeoutSeconds?: number;
}

export interface Lockable {
  /** Fails with DuckDB's lock error while another process has the file. */
  lock(): Promise<void>;
  unlock(): Promise<void>;
}

const POLL_MS = 25;
const NOTICE_MS = 2000;
const IDLE_MS = 5000;
/** Handing the file over costs more than most statements. So the holder keeps it through a short pause, for a turn. */
const PAUSE_MS = 200;
const TURN_MS = 1500;
/** A request that is not renewed within this time came from a process that has gone. */
const REQUEST_MS = 500;
const LOCKED = /Could not set lock|used by another process|already open in/i;

/**
 * Lets processes take turns with one file. The lock is the operating system's, so it ends with its process. A process
 * that waits keeps touching a marker, and the holder lets go at its next pause.
 */
export class Lease {
  private users = 0;
  private held = false;
  private takenAt = 0;
  private turn: Promise<void> = Promise.resolve();
  private idleTimer: NodeJS.Timeout | undefined;
  private readonly marker: string;

  constructor(
    private readonly directory: string,
    private readonly file: Lockable,
    private readonly patience: Patience,
  ) {
    this.marker = join(directory, "wanted");
  }

  async acquire(): Promise<void> {
    clearInterval(this.idleTimer);
    this.users++;
    if (this.held) return;
    const since = Date.now();
    try {
      await this.inTurn(() => this.take(since));
    } catch (error) {
      this.users--;
      throw error;
    }
  }

  release(): void {
    if (--this.users > 0) return;
    const since = Date.now();
    const check = (): void => {
      const idle = Date.now() - since;
      const yields = (idle > PAUSE_MS || Date.now() - this.takenAt > TURN_MS) && this.isWanted();
      // A failure to let go leaves the lease held, and shows at the next use or at close.
      if (yields || idle > IDLE_MS) this.letGo().catch(() => (this.held = true));
    };
    this.idleTimer = setInterval(check, POLL_MS).unref();
    check();
  }

  letGo(): Promise<void> {
    clearInterval(this.idleTimer);
    const held = this.held;
    this.held = false;
    return this.inTurn(async () => (held ? this.file.unlock() : undefined));
  }

  private inTurn(step: () => Promise<void>): Promise<void> {
    const done = this.turn.then(step);
    this.turn = done.catch(() => undefined);
    return done;
  }

  private async take(since: number): Promise<void> {
    if (this.held) return;
    const { onWait = toStandardError, timeoutSeconds = Number(process.env.DV_LOCK_TIMEOUT) || 120 } = this.patience;
    while (this.isWanted() && Date.now() - since < REQUEST_MS) await sleep(POLL_MS);
    for (let told = false; ; await sleep(POLL_MS)) {
      const holder = await this.tryLock();
      if (holder === undefined) break;
      writeFileSync(this.marker, "");
      const waited = Date.now() - since;
      if (waited > timeoutSeconds * 1000) {
        throw new Error(
          `The local account in ${this.directory} is still in use by ${holder} after ${timeoutSeconds} s. ` +
            "Let it finish or stop it, then try again. Set DV_LOCK_TIMEOUT to wait more seconds.",
        );
      }
      if (waited > NOTICE_MS && !told) onWait(`Waiting for ${holder}, which is using the local account.`);
      told = waited > NOTICE_MS;
    }
    rmSync(this.marker, { force: true });
    this.held = true;
    this.takenAt = Date.now();
  }

  /** Names the holder, if there is one. */
  private async tryLock(): Promise<string | undefined> {
    try {
      await this.file.lock();
      return undefined;
    } catch (error) {
      const message = String(error);
      if (!LOCKED.test(message)) throw error;
      const pid = /PID (\d+)/.exec(message)?.[1];
      return pid ? `process ${pid}` : "another process";
    }
  }

  private isWanted(): boolean {
    const marker = statSync(this.marker, { throwIfNoEntry: false });
    return marker !== undefined && Math.abs(Date.now() - marker.mtimeMs) < REQUEST_MS;
  }
}

function toStandardError(message: string): void {
  process.stderr.write(`${message}\n`);
}
