export * from "./components";
export * from "./operations";
