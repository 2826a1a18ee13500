// `npm start`: deploys the example to its local stack, loads two days of data, shows what the vault then holds,
// and answers a question from its star.
const { readdirSync } = require("node:fs");
const { join, parse } = require("node:path");
const program = require("../dist/cli/program");

const data = "stacks/example/data";

async function dv(...args) {
  const shown = args.map((arg) => (/\s/.test(arg) ? `"${arg}"` : arg));
  console.log(`\n$ dv ${shown.join(" ")}`);
  const status = await program.dv(args);
  if (status !== 0) process.exit(status);
}

async function start() {
  await dv("up", "--yes");
  for (const day of readdirSync(data).sort()) {
    for (const file of readdirSync(join(data, day)).sort()) {
      await dv("land", parse(file).name, `${data}/${day}/${file}`, "--replace");
    }
    await dv("run");
  }
  await dv("plan");
  await dv(
    "sql",
    "SELECT table_name, row_count AS rows_with_ghosts FROM INFORMATION_SCHEMA.TABLES WHERE table_schema = 'VAULT' AND table_type = 'BASE TABLE' ORDER BY 1",
  );
  await dv("history", "rider", "R1");
  console.log("\nThe model is stacks/example/vault.yaml. Change it, then run: npm run dv -- up");

  console.log("\nWhat did each plan earn in fares? R1 has a monthly pass now, but rode while paying as she went.");
  await dv(
    "sql",
    "SELECT plan, COUNT(*) AS trips, SUM(fare) AS fares FROM MARTS.FCT_TRIPS JOIN MARTS.DIM_RIDER USING (rider_key) GROUP BY 1 ORDER BY 3 DESC",
  );
  process.exitCode = 0;
}

process.chdir(join(__dirname, ".."));
process.exitCode = 1; // Work that is dropped without an answer must not look like success.
void start();
