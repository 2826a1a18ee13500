import type { DiagnosticEvent, EngineEvent, StepEventMetadata } from "@pulumi/pulumi/automation";

export type Action = "create" | "update" | "replace" | "delete";

/** What the engine did, or would do, to one Snowflake resource. */
export interface Step {
  readonly action: Action;
  readonly urn: string;
  /** The class in `@pulumi/snowflake`, such as `Task`. */
  readonly kind: string;
  /** The new inputs, or the last ones of a resource that is deleted. */
  readonly inputs: Readonly<Record<string, unknown>>;
  readonly changedInputs: readonly string[];
}

export interface Diagnostic {
  readonly message: string;
  readonly urn?: string;
}

export interface Listener {
  /** Something that the user should know, such as that the CLI is being installed. */
  tell(message: string): void;
  /** Called for each resource that the engine has dealt with, with the step if it was changed. */
  progress?(record: PassRecord, finished?: Step): void;
}

const ACTIONS: Readonly<Record<string, Action>> = {
  create: "create",
  update: "update",
  delete: "delete",
  "create-replacement": "replace",
};

/** Gathers the engine's events of one pass. */
export class PassRecord {
  /** In the order in which they were finished. */
  readonly steps: Step[] = [];
  readonly errors: Diagnostic[] = [];
  readonly warnings: Diagnostic[] = [];
  /** The URN of each resource that the engine went to work on, with its inputs, whether or not it succeeded. */
  readonly attempted = new Map<string, StepEventMetadata>();
  /** How many resources have been read, compared or changed so far. */
  visited = 0;

  constructor(private readonly listener: Listener) {}

  readonly add = ({ resourcePreEvent, resOutputsEvent, diagnosticEvent }: EngineEvent): void => {
    if (resourcePreEvent) this.attempted.set(resourcePreEvent.metadata.urn, resourcePreEvent.metadata);
    if (diagnosticEvent) this.addDiagnostic(diagnosticEvent);
    if (!resOutputsEvent) return;
    const step = stepOf(resOutputsEvent.metadata);
    if (step) this.steps.push(step);
    this.visited++;
    this.listener.progress?.(this, step);
  };

  private addDiagnostic({ severity, message, urn }: DiagnosticEvent): void {
    const diagnostic = { message: message.replace(/<\{%.*?%\}>/g, "").trim(), urn };
    if (severity === "error") this.errors.push(diagnostic);
    // The stand-in provider says on its standard error when another command has the local account.
    if (diagnostic.message.startsWith("Waiting for")) this.listener.tell(diagnostic.message);
    if (severity === "warning") this.warnings.push(diagnostic);
  }
}

export const kindOf = (type: string): string | undefined => /^snowflake:.*:(\w+)$/.exec(type)?.[1];

function stepOf({ op, type, urn, old, new: next, diffs, keys }: StepEventMetadata): Step | undefined {
  const action = ACTIONS[op];
  const kind = kindOf(type);
  if (!action || !kind) return undefined;
  return { action, urn, kind, inputs: (next ?? old)?.inputs ?? {}, changedInputs: diffs ?? keys ?? [] };
}
