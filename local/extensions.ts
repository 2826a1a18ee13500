import type { Account, Extension } from "./account/extension";
import { scripting } from "./scripting";
import { stages } from "./stages";
import { TASK_PROCEDURES, tasks } from "./tasks";

/** What the account is given on top of its own objects. Each is made once per open account. */
export const EXTENSIONS: readonly ((account: Account) => Extension)[] = [
  () => scripting(TASK_PROCEDURES),
  tasks,
  stages,
];
