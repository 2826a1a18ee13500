import { createInterface } from "node:readline";
import { OperationError } from "../../operations/errors";
import { formatJson } from "../../operations/format/json";
import { escapeControls, oneLine } from "../../operations/format/text";

export interface Sink {
  write(text: string): unknown;
  readonly isTTY?: boolean;
  readonly columns?: number;
}

const CLEAR_LINE = "\r\x1b[K";

/** Results go to standard output and all else to standard error. No user's text can steer the terminal. */
export class Output {
  private showsActivity = false;

  constructor(
    readonly json: boolean,
    private readonly stdout: Sink = process.stdout,
    private readonly stderr: Sink = process.stderr,
  ) {}

  /** The command's one result: `data` under `--json`, and otherwise the text. */
  result(data: unknown, text: string | (() => string)): void {
    if (this.json) this.write(this.stdout, `${formatJson(data)}\n`);
    else this.print(typeof text === "string" ? text : text());
  }

  /** Lines of a result for people. Under `--json` they go to standard error, which keeps the JSON whole. */
  print(text: string): void {
    if (text !== "") this.write(this.json ? this.stderr : this.stdout, `${escapeControls(text)}\n`);
  }

  /** Text for another program, such as SQL or CSV. It is changed only where a terminal would read it. */
  verbatim(text: string): void {
    this.write(this.stdout, this.stdout.isTTY ? escapeControls(text.replaceAll("\r\n", "\n")) : text);
  }

  /** A line of progress that stays. */
  progress(text: string): void {
    this.write(this.stderr, `${escapeControls(text)}\n`);
  }

  warn(text: string): void {
    this.progress(`Warning: ${text}`);
  }

  /** What is going on just now. A terminal shows it until the next output, and a log never does. */
  activity(text: string): void {
    if (!this.stderr.isTTY) return;
    this.write(this.stderr, oneLine(text).slice(0, (this.stderr.columns || 80) - 1));
    this.showsActivity = true;
  }

  /** Returns only if the user agrees. `yes` is the command's `--yes`. */
  async confirm(question: string, yes: boolean | undefined): Promise<void> {
    if (yes) return;
    if (!process.stdin.isTTY) throw new OperationError("There is no terminal to ask on. Pass --yes to go ahead.");
    this.write(this.stderr, "");
    const terminal = createInterface({ input: process.stdin, output: process.stderr });
    const answer = await new Promise<string>((resolve) => {
      terminal.once("close", () => resolve(""));
      terminal.question(`${escapeControls(question)} [y/N] `, resolve);
    });
    terminal.close();
    if (!/^y(es)?$/i.test(answer.trim())) throw new OperationError("Cancelled. Nothing was changed.");
  }

  private write(sink: Sink, text: string): void {
    if (this.showsActivity) this.stderr.write(CLEAR_LINE);
    this.showsActivity = false;
    sink.write(text);
  }
}
