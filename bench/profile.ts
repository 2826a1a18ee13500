// Where a loader's time goes. Only the local target shows its statements, so `dv verify` has no profile.
import type { LocalAccount } from "../local";

const SHOWN = 6;

interface Step {
  readonly statement: string;
  readonly started: number;
  seconds?: number;
}

/** Watches an account, and keeps the statements of the loader that ran last. */
export class Profile {
  private steps: Step[] = [];

  watch<Place extends { account: LocalAccount }>(place: Place): Place {
    let loader: unknown;
    place.account.observe({
      beforeStatement: ({ sql, session }) => {
        const started = performance.now();
        const last = this.steps.at(-1);
        if (last) last.seconds ??= (started - last.started) / 1000;
        if (!session.task?.name.startsWith("TASK_LOAD_")) return;
        if (session !== loader) this.steps = [];
        loader = session;
        this.steps.push({ statement: sql, started });
      },
    });
    return place;
  }

  /** A line for each of the slowest statements in their order, and one for all the others. */
  take(): string[] {
    const steps = this.steps.splice(0).map(({ statement, seconds = 0 }) => ({ statement, seconds }));
    if (steps.length === 0) return [];
    const slowest = new Set(steps.toSorted((a, b) => b.seconds - a.seconds).slice(0, SHOWN));
    const others = steps.filter((step) => !slowest.has(step));
    const rest = { statement: "All others", seconds: others.reduce((sum, { seconds }) => sum + seconds, 0) };
    return [...steps.filter((step) => slowest.has(step)), rest].map(
      ({ statement, seconds }) => `${seconds.toFixed(3).padStart(9)} s  ${abridged(statement)}`,
    );
  }
}

function abridged(statement: string): string {
  return statement
    .replace(/"\w+"\."\w+"\./g, "")
    .replace(/\s+/g, " ")
    .slice(0, 70);
}
