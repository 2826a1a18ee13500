import pLimit from "p-limit";
import type { Tenant } from "../../operations/stack/tenants";

export type FleetAction = "preview" | "up" | "run" | "status";

export interface Outcome {
  readonly name: string;
  readonly canary: boolean;
  readonly status: "succeeded" | "failed" | "skipped";
  readonly seconds: number;
  readonly error: string | null;
  /** What the tenant's own command printed under `--json`. */
  readonly result: unknown;
}

/** Canaries first. A canary that cannot be deployed holds the others back; no other failure touches another tenant. */
export async function rollOut(
  action: FleetAction,
  tenants: readonly Tenant[],
  parallel: number,
  work: (tenant: Tenant) => Promise<Outcome>,
): Promise<Outcome[]> {
  const limit = pLimit(parallel);
  const wave = (members: Tenant[]): Promise<Outcome[]> => Promise.all(members.map((tenant) => limit(work, tenant)));
  const canaries = await wave(tenants.filter(({ canary }) => canary));
  const others = tenants.filter(({ canary }) => !canary);
  const failed = canaries.find(({ status }) => status === "failed");
  if (action !== "up" || !failed) return [...canaries, ...(await wave(others))];
  const error = `The canary ${failed.name} failed.`;
  const held = others.map(({ name, canary }): Outcome => ({
    name,
    canary,
    status: "skipped",
    seconds: 0,
    error,
    result: null,
  }));
  return [...canaries, ...held];
}
