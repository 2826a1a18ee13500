import { SERVE_PORT_VARIABLE, servedSignIn } from "../../syntax/local-stack";
import { quoteName } from "../../syntax/quoting";
import { OperationError, messageOf } from "../errors";
import type { LocalTarget } from "../stack";
import type { Credentials } from "./sign-in";

/** Whether a local stack's statements go through the driver to `dv serve`. */
export function isServed(): boolean {
  return Boolean(process.env[SERVE_PORT_VARIABLE]);
}

export function servedCredentials({ role, warehouse }: LocalTarget): Credentials {
  try {
    return {
      ...servedSignIn(process.env),
      account: "local",
      origin: SERVE_PORT_VARIABLE,
      role: role && quoteName(role),
      warehouse: warehouse && quoteName(warehouse),
    };
  } catch (error) {
    throw new OperationError(messageOf(error));
  }
}
