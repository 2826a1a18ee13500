import type { CheckedModel } from "../compiler/model";
import { type ModelFileOptions, readModelFile } from "../components/model-file";
import type { Stack } from "../operations/stack";

export function modelOptions({ variables, settings, configFile }: Stack): ModelFileOptions {
  return { variables, settings, settingsFile: configFile };
}

export function checkStackModel(stack: Stack): CheckedModel {
  return readModelFile(stack.modelFile, modelOptions(stack));
}
