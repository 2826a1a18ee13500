import type { Account, Extension } from "./account/extension";
import { stages } from "./stages";

/** What the account is given on top of its own objects. Each is made once per open account. */
export const EXTENSIONS: readonly ((account: Account) => Extension)[] = [stages];
