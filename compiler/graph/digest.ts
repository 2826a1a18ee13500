import { createHash } from "node:crypto";

/** Names a helper task, and spreads tasks evenly without regard to which other tasks there are. */
export function digest(text: string): string {
  return createHash("sha256").update(text).digest("hex").toUpperCase();
}
