import { BOOLEAN, TIMESTAMP_NTZ } from "../../../syntax/data-types";
import type { Column } from "../../vault";

export const IS_DELETED: Column = { name: "IS_DELETED", type: BOOLEAN };
export const VALID_FROM: Column = { name: "VALID_FROM", type: TIMESTAMP_NTZ };
export const VALID_TO: Column = { name: "VALID_TO", type: TIMESTAMP_NTZ };
export const IS_CURRENT: Column = { name: "IS_CURRENT", type: BOOLEAN };
