// A small star over Willibald's full model: order lines by product, customer and day.
import type { Files, Folder } from "../../support/dv";
import { readWillibald, willibaldFiles } from "../../support/willibald";

const STAR = `
include: [full.yaml]
satellites:
  buyer: {kind: effectivity, link: order_customer, source: bestellung, drivingKey: [order]}
dimensions:
  customer: {hub: customer, type: 2, attributes: {customer: [vorname, name], customer_card: [kkfirma]}, status: customer_status}
  product: {hub: product, attributes: {product: {title: bezeichnung}}}
  date: {from: 2022-03-01, to: 2022-04-30}
facts:
  sales: {satellite: line, measures: [quantity, price], dimensions: {product: product, customer: customer}}`;

export function willibaldWithStar(): Files {
  const files = willibaldFiles("full.yaml");
  return { ...files, "full.yaml": files["vault.yaml"], "vault.yaml": STAR };
}

/** The rows of all three deliveries, oldest first. These two files quote no field. */
const delivered = (source: string): string[][] =>
  [1, 2, 3].flatMap((period) =>
    readWillibald(`period${period}/${source}.csv`)
      .trim()
      .split(/\r?\n/)
      .slice(1)
      .map((line) => line.split(";").map((field) => field.trim())),
  );

/** The star gives each customer's turnover, in cents, as the files do. */
export async function expectTurnoverByCustomer(folder: Folder): Promise<void> {
  const buyers = new Map(delivered("bestellung").map(([order, customer]) => [order, customer]));
  const lines = new Map(delivered("position").map((row) => [row.slice(0, 3).join(), row]));
  const expected: Record<string, number> = {};
  for (const [order, , , , quantity, price] of lines.values()) {
    const customer = String(buyers.get(order) ?? null);
    expected[customer] =
      (expected[customer] ?? 0) + Number(quantity) * Math.round(100 * Number(price!.replace(",", ".")));
  }
  const rows = await folder.rows(`
    SELECT customer_id, SUM(100 * quantity * price)::NUMBER FROM MARTS.FCT_SALES
    JOIN MARTS.DIM_CUSTOMER USING (customer_key) JOIN MARTS.DIM_PRODUCT USING (product_key) JOIN MARTS.DIM_DATE USING (date_key)
    GROUP BY 1`);
  expect(rows.length).toBeGreaterThan(100);
  expect(Object.fromEntries(rows)).toEqual(expected);
}
