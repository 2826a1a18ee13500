import { SqlError } from "../../syntax/connection";
import { LONGEST_TIMER, SECOND } from "./time";

interface Lock {
  readonly holder: object;
  readonly waiters: Set<() => void>;
}

const MOST_WAITERS = 20;

/** The table locks of UPDATE, DELETE and MERGE, which last until their transaction ends. */
export class Locks {
  private readonly locks = new Map<number, Lock>();
  private readonly waitingFor = new Map<object, number>();

  async acquire(holder: object, table: number, name: string, seconds: number, signal: AbortSignal): Promise<void> {
    const deadline = Date.now() + seconds * SECOND;
    for (let lock = this.locks.get(table); lock; lock = this.locks.get(table)) {
      if (lock.holder === holder) return;
      signal.throwIfAborted();
      const refusal = this.refusal(holder, lock, deadline);
      if (refusal)
        throw new SqlError(`Statement waiting for a lock on '${name}' was aborted: ${refusal}`, "000625", "57014");
      this.waitingFor.set(holder, table);
      await wakeUp(lock, deadline, signal);
      this.waitingFor.delete(holder);
    }
    this.locks.set(table, { holder, waiters: new Set() });
  }

  releaseAll(holder: object): void {
    for (const [table, lock] of this.locks) {
      if (lock.holder !== holder) continue;
      this.locks.delete(table);
      for (const wake of lock.waiters) wake();
    }
  }

  private refusal(waiter: object, lock: Lock, deadline: number): string | undefined {
    if (Date.now() >= deadline) return "the lock was not released within LOCK_TIMEOUT.";
    if (lock.waiters.size >= MOST_WAITERS) return `the number of waiters exceeds the ${MOST_WAITERS} statements limit.`;
    for (let next: Lock | undefined = lock; next; next = this.locks.get(this.waitingFor.get(next.holder) ?? -1)) {
      if (next.holder === waiter) return "a deadlock was detected.";
    }
    return undefined;
  }
}

function wakeUp({ waiters }: Lock, deadline: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      waiters.delete(wake);
      signal.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, Math.min(deadline - Date.now(), LONGEST_TIMER));
    waiters.add(wake);
    signal.addEventListener("abort", wake);
  });
}
