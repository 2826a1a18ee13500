export interface Check {
  readonly name: string;
  readonly status: "ok" | "warning" | "failed";
  readonly message: string;
  /** What to do about a warning or a failure. */
  readonly fix: string | null;
}

export const ok = (name: string, message: string): Check => ({ name, status: "ok", message, fix: null });

export function failed(name: string, message: string, fix: string | null = null): Check {
  return { name, status: "failed", message, fix };
}

export function warning(name: string, message: string, fix: string): Check {
  return { name, status: "warning", message, fix };
}
