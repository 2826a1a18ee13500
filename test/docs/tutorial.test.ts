import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { scratchFolders } from "../support/dv";
import { read, ROOT } from "./pages";

const folder = scratchFolders();
/** Each code block, with the file that the sentence before it names. */
const BLOCKS = /(?:this as `([^`]+)`:\n\n)?^```(\w+)\n(.*?)^```/gms;

test("the tutorial prints what it says it does", () => {
  const project = folder();
  const env = { ...process.env, DV: join(ROOT, "dist/cli/main.js") };
  const [printed, promised]: [string[], string[]] = [[], []];
  let output = "";
  for (const [, file, language, text = ""] of read("docs/tutorial.md").matchAll(BLOCKS)) {
    if (file) project.write(file, text);
    else if (language === "sh") {
      const script = text.replaceAll("npx dv", 'node "$DV"');
      output = execFileSync("bash", ["-ec", script], { cwd: project.directory, env, encoding: "utf8", stdio: "pipe" });
    } else {
      promised.push(text);
      printed.push(output.slice(-text.length));
    }
  }
  expect(promised).toHaveLength(2);
  expect(printed).toEqual(promised);
});
