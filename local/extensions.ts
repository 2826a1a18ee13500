import { Registry } from "./account/registry";
import { POLICIES } from "./policies";
import { scripting } from "./scripting";
import { STAGES } from "./stages";
import { TASK_PROCEDURES, TASKS } from "./tasks";

/** What accounts understand on top of their own objects. They share it, and so parse a text only once between them. */
export const REGISTRY = new Registry([scripting(TASK_PROCEDURES), TASKS, STAGES, POLICIES]);
