import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium } from "playwright-core";

const { CHROMIUM, DV_REQUIRE_CHROMIUM, PATH = "" } = process.env;

// The headless shell comes first, since it needs far less CPU.
const executablePath =
  CHROMIUM ??
  ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
    .flatMap((name) => PATH.split(delimiter).map((folder) => join(folder, name)))
    .find((file) => existsSync(file));

export function describeWithChromium(name: string, tests: () => void): void {
  if (executablePath) return describe(name, tests);
  if (DV_REQUIRE_CHROMIUM) throw new Error(`${name} may not be skipped here, but Chromium is not installed.`);
  process.stderr.write(`Skipped: ${name}. Install Chromium, or set CHROMIUM to its path.\n`);
  describe.skip(name, tests);
}

export function launchChromium(): Promise<Browser> {
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
  return chromium.launch({ executablePath, args });
}
