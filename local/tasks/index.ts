import type { Extension } from "../account/extension";
import type { Parameterized } from "../account/metadata/show-parameters";
import { TASK_DDL } from "./ddl";
import { executeTask } from "./execute";
import { TASK_FUNCTIONS } from "./functions";
import { HISTORY_FUNCTIONS } from "./history-functions";
import { INTEGRATION, INTEGRATION_STATEMENTS } from "./integrations";
import { NOTIFICATION_HELPERS, NOTIFICATION_HISTORY, NOTIFICATION_PROCEDURES } from "./notifications";
import { TASK_PARAMETERS } from "./parameters";
import { QUERY_HISTORY } from "./query-history";
import { runnerOf } from "./runner";
import { SHOW_STATEMENTS } from "./show";
import { TASK, type Task } from "./task";

export { type FinishedRun, Scheduler } from "./scheduler";

/** What CALL can call. */
export const TASK_PROCEDURES = [...TASK_FUNCTIONS, ...NOTIFICATION_PROCEDURES];

const TASK_WITH_PARAMETERS: Parameterized<Task> = {
  ...TASK,
  parameters: TASK_PARAMETERS,
  settingsOf: ({ parameters }) => parameters,
};

/** Tasks, their graphs and runs, and the notifications that they send. */
export const TASKS: Extension = {
  kinds: [TASK_WITH_PARAMETERS, INTEGRATION],
  statements: [
    ...TASK_DDL,
    ...SHOW_STATEMENTS,
    ...INTEGRATION_STATEMENTS,
    { starts: ["EXECUTE TASK"], parse: executeTask },
  ],
  systemFunctions: [...TASK_FUNCTIONS, ...NOTIFICATION_HELPERS],
  tableFunctions: [...HISTORY_FUNCTIONS, NOTIFICATION_HISTORY, QUERY_HISTORY],
  close: (account) => runnerOf(account).idle(),
};
