import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { messageOf } from "../errors";
import { findPulumi } from "../pulumi/install";
import { type Check, failed, ok, warning } from "./check";

const OLDEST_NODE = 20;

export function checkNode(): Check {
  const version = process.versions.node;
  if (parseInt(version) >= OLDEST_NODE) return ok("Node", version);
  return failed("Node", `${version} is too old.`, `Install Node ${OLDEST_NODE} or newer.`);
}

export async function checkPulumi(): Promise<Check> {
  const pulumi = findPulumi();
  if (!pulumi) return warning("Pulumi", "The CLI is not installed.", "dv up installs it when it is first needed.");
  const reinstall = "Install it anew: https://www.pulumi.com/docs/install/";
  try {
    const env = { ...process.env, PULUMI_SKIP_UPDATE_CHECK: "true" };
    const version = (await promisify(execFile)(pulumi, ["version"], { env, timeout: 30_000 })).stdout.trim();
    if (/^v?3\./.test(version)) return ok("Pulumi", `${version}, at ${pulumi}`);
    return failed("Pulumi", `${pulumi} is version ${version}, and dv needs version 3.`, reinstall);
  } catch (error) {
    return failed("Pulumi", `${pulumi} does not run: ${messageOf(error).trim()}`, reinstall);
  }
}
