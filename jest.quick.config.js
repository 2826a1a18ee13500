// `npm run test:quick`: the tests that cover the most for their time. None of them needs the build or Pulumi.
const QUICK = [
  "syntax/*",
  "compiler/{plan,hashing,alerts}",
  "compiler/{model,lineage}/*",
  "compiler/graph/{graphs,order}",
  "compiler/objects/registry",
  "local/{query,values,scripting,tasks}/*",
  "local/account/{policies,streams,tables}",
  "local/provider/resources",
  "docs/{links,models}",
];

module.exports = {
  ...require("./jest.config"),
  globalSetup: undefined,
  testMatch: QUICK.map((files) => `<rootDir>/test/${files}.test.ts`),
};
