import type { Extension } from "../account/extension";
import { POLICY_KINDS, POLICY_STATEMENTS } from "./policy";
import { REFERENCE_FUNCTIONS } from "./references";

/** Enough of policies and metric functions to attach, list and lose them. None is ever applied. */
export const POLICIES: Extension = {
  kinds: POLICY_KINDS,
  statements: POLICY_STATEMENTS,
  tableFunctions: REFERENCE_FUNCTIONS,
};
