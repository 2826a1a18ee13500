// Where a loader's time goes. Only the local target shows its statements, so `dv verify` has no profile.
import type { LocalAccount } from "../local";

const SHOWN = 6;

interface Step {
  readonly statement: string;
  readonly started: number;
  /** Known once the next statement starts, so the last of a task stays at 0. */
  seconds: number;
}

const total = (steps: readonly Step[]): number => steps.reduce((sum, { seconds }) => sum + seconds, 0);

/** Watches an account, and keeps the statements of each task's last run. */
export class Profile {
  private readonly runs = new Map<string, { readonly session: unknown; readonly steps: Step[] }>();

  watch<Place extends { account: LocalAccount }>(place: Place): Place {
    place.account.observe({
      beforeStatement: ({ sql, session }) => {
        if (!session.task) return;
        const started = performance.now();
        const known = this.runs.get(session.task.name);
        const steps = known?.session === session ? known.steps : [];
        const last = steps.at(-1);
        if (last) last.seconds = (started - last.started) / 1000;
        steps.push({ statement: sql, started, seconds: 0 });
        this.runs.set(session.task.name, { session, steps });
      },
    });
    return place;
  }

  /** Of the slowest task: a line for each of its slowest statements in their order, and one for all the others. */
  take(): string[] {
    const [steps] = [...this.runs.values()].map((run) => run.steps).sort((a, b) => total(b) - total(a));
    this.runs.clear();
    if (!steps) return [];
    const slowest = new Set(steps.toSorted((a, b) => b.seconds - a.seconds).slice(0, SHOWN));
    const rest = { statement: "All others", seconds: total(steps.filter((step) => !slowest.has(step))) };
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
