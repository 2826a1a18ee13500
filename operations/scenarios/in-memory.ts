import { DEFAULT_WAREHOUSE, LocalAccount } from "../../local";
import type { TestAccount } from "./sandbox";

export async function inMemory(options?: { threads: number }): Promise<TestAccount & { account: LocalAccount }> {
  const account = await LocalAccount.inMemory(options);
  const warehouse = DEFAULT_WAREHOUSE;
  return { account, warehouse, connection: account.connect({ warehouse }), close: () => account.close() };
}

/** For a few rows, DuckDB's threads cost more to wake than they save. Cases run side by side instead. */
export function inMemoryForFewRows(): Promise<TestAccount> {
  return inMemory({ threads: 1 });
}
