import { DEFAULT_WAREHOUSE, LocalAccount } from "../../local";
import type { Ground } from "./sandbox";

export async function inMemory(): Promise<Ground & { account: LocalAccount }> {
  const account = await LocalAccount.inMemory();
  const warehouse = DEFAULT_WAREHOUSE;
  return { account, warehouse, connection: account.connect({ warehouse }), close: () => account.close() };
}
