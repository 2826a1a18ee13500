// A source's checks and freshness, with what the account last said of them.
import { limitText } from "../compiler/quality/freshness";
import type { Source } from "../compiler/vault";
import type { Activity } from "./activity";
import { html, table, type Content } from "./html";

export function checksSection({ name, checks }: Source, activity: Activity | undefined): Content {
  const rows = checks.map(({ code, sql, onFail, description }) => {
    const last = activity?.checks?.find((each) => each.source === name && each.check === code && each.loadTimestamp);
    const counts = last && `${last.broken} of ${last.checked} rows, at ${last.loadTimestamp}`;
    return { cells: [html`<code>${code}</code>`, html`<code>${sql}</code>`, description, onFail, counts] };
  });
  const headings = ["Check", "Rule", "Description", "On failure", "Broken in the last load"];
  return rows.length > 0 && [html`<h2 id="checks">Checks</h2>`, table(headings, rows)];
}

export function freshnessFact({ name, freshness }: Source, activity: Activity | undefined): Content {
  if (!freshness) return undefined;
  const { warn, fail } = freshness;
  const limits = [warn && `warn after ${limitText(warn)}`, fail && `fail after ${limitText(fail)}`];
  const now = activity?.freshness?.find(({ source }) => source === name);
  const rows = now?.loadTimestamp ? `last rows at ${now.loadTimestamp}` : "no rows yet";
  return [limits.filter(Boolean).join(", "), now && html`<br /><strong>${now.state}</strong>: ${rows}`];
}
