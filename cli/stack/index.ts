export { prepareHome } from "./home";
export { resolveStack, type StackOptions } from "./resolve";
export { type LocalTarget, type SignIn, type SnowflakeTarget, type Stack, StackError, type Target } from "./stack";
