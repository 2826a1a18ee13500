export { prepareHome } from "./home";
export { resolveStack, type StackOptions } from "./resolve";
export type { LocalTarget, SignIn, SnowflakeTarget, Stack, Target } from "./stack";
