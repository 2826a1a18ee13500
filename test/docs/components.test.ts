import { join } from "node:path";
import * as snowflake from "@pulumi/snowflake";
import ts from "typescript";
import * as library from "../../components";
import { ofType, register } from "../components/mocks";
import { ROOT, samplesOn } from "./pages";

const load = (name: string) => (name === "@pulumi/snowflake" ? snowflake : library);
const samples = samplesOn("docs/components.md", "ts");

it("compiles every sample of the components' page", () => {
  const files = new Map(samples.map((code, index) => [join(ROOT, `sample-${index}.ts`), code]));
  const options: ts.CompilerOptions = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    esModuleInterop: true,
    target: ts.ScriptTarget.ES2023,
    module: ts.ModuleKind.CommonJS,
    types: ["node"],
    paths: { "pulumi-data-vault": [join(ROOT, "components/index.ts")] },
  };
  const host = ts.createCompilerHost(options);
  host.readFile = (file) => files.get(file) ?? ts.sys.readFile(file);
  const program = ts.createProgram([...files.keys()], options, host);
  const errors = [...files.keys()].flatMap((file) => {
    const source = program.getSourceFile(file);
    return [...program.getSyntacticDiagnostics(source), ...program.getSemanticDiagnostics(source)];
  });
  expect(files.size).toBeGreaterThan(3);
  expect(errors.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, "\n"))).toEqual([]);
});

it.each(samples.filter((code) => !code.includes("vault.yaml")))("deploys sample %#", async (code) => {
  const { outputText } = ts.transpileModule(code, { compilerOptions: { module: ts.ModuleKind.CommonJS } });
  const resources = await register(() => new Function("require", "exports", outputText)(load, {}));
  expect(resources.error).toBeUndefined();
  expect(ofType(resources, "Task").length).toBeGreaterThan(1);
});
