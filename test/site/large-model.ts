/** Five tables for each hub: itself, a link to another hub, and three satellites. */
export function largeModel(hubs: number): object {
  const names = Array.from({ length: hubs }, (_, index) => `entity_${index}`);
  const partnerOf = (index: number): string =>
    names[index === 0 ? hubs - 1 : index % 3 === 0 ? index >> 3 : index >> 1]!;
  const each = (entry: (name: string, index: number) => [string, object][]): object =>
    Object.fromEntries(names.flatMap(entry));
  return {
    vault: { name: "large", database: "LARGE" },
    sources: each((name) => [
      [name, { columns: { id: "varchar", other_id: "varchar", a: "varchar", b: "number", c: "date" } }],
    ]),
    hubs: each((name) => [[name, { keys: ["id"], sources: { [name]: ["id"] } }]]),
    links: each((name, index) => [
      [
        name,
        { hubs: { own: name, other: partnerOf(index) }, sources: { [name]: { own: ["id"], other: ["other_id"] } } },
      ],
    ]),
    satellites: each((name) =>
      ["a", "b", "c"].map((column) => [`${name}_${column}`, { hub: name, source: name, attributes: [column] }]),
    ),
  };
}
