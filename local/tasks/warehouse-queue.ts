/** Lets a warehouse run only so many tasks at once. The others wait their turn, in order. */
export class WarehouseQueue {
  private running = 0;
  private readonly waiting = new Set<() => void>();

  constructor(public limit: number) {}

  async use<T>(work: () => Promise<T>): Promise<T> {
    await this.enter();
    try {
      return await work();
    } finally {
      this.leave();
    }
  }

  /** For a task that only waits. If it kept its place, the graph that it waits for might never get one. */
  async stepAside<T>(wait: () => Promise<T>): Promise<T> {
    this.leave();
    try {
      return await wait();
    } finally {
      await this.enter();
    }
  }

  private async enter(): Promise<void> {
    if (this.running < this.limit) this.running++;
    else await new Promise<void>((resolve) => this.waiting.add(resolve));
  }

  private leave(): void {
    const [next] = this.waiting;
    if (!next) this.running--;
    else if (this.waiting.delete(next)) next();
  }
}
