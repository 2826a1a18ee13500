// Usage: node dist/bench/large-vaults.js [LOADERS] [SATELLITES]. Deploys and loads two large vaults, and counts their rows.
import { checkRows, dv, landRows, printRatio, quickestOf } from "./deployment/commands";
import { generate, type Generated, inFolder, withLoaders } from "./deployment/models";

function deployAndLoad(title: string, vault: Generated): void {
  inFolder(vault, (folder) => {
    const up = dv(folder, ["up", "--yes"]).seconds;
    landRows(folder, vault);
    const run = dv(folder, ["run"]).seconds;
    checkRows(folder, vault);
    console.log(
      `${title}: up ${up.toFixed(0)} s, run ${run.toFixed(0)} s, and every table has the right number of rows.`,
    );
  });
}

export function benchLargeVaults(loaders = 3000, satellites = 250): void {
  for (const command of ["check", "plan"]) {
    const time = (size: number): number =>
      inFolder(withLoaders(size), (folder) => quickestOf(3, () => dv(folder, [command])));
    printRatio(`${command} of ${loaders} loaders`, time(loaders), "a tenth of them", time(loaders / 10), "at most 10");
  }
  deployAndLoad(`A hub with ${satellites} satellites`, generate(1, satellites));
  deployAndLoad(`${loaders} loaders`, withLoaders(loaders));
}

if (require.main === module) benchLargeVaults(...process.argv.slice(2).map(Number));
