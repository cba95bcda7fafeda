// For results with several queries, each of which has a `title` and `hits`.

import { counted, element, labelled, notice, number, shortened } from "./dom.js";
import { idOf } from "./hits.js";

const MOST_NAMED = 20;

export function summaryOf(queries) {
  const hits = queries.reduce((sum, query) => sum + query.hits.length, 0);
  return `${hits ? counted(hits, "hit") : "No hits"}${queries.length > 1 ? ` for ${number(queries.length)} queries` : ""}`;
}

export function withoutHits(queries) {
  const names = queries.filter(({ hits }) => !hits.length).map(({ title }) => shortened(idOf(title), 60));
  if (queries.length === 1) return names.length && notice("Nothing is this similar. A higher “E-value up to” would show weaker hits.");
  const rest = names.length > MOST_NAMED ? `, and ${number(names.length - MOST_NAMED)} more` : "";
  return names.length && notice(`${counted(names.length, "query has", "queries have")} no hits: ${names.slice(0, MOST_NAMED).join(", ")}${rest}.`);
}

/** Makes the table show one query's hits at a time. */
export function queryChooser(queries, table) {
  const chooser = element("select", { onchange: () => table.show(queries[chooser.selectedIndex].hits) });
  for (const { title, hits } of queries) chooser.append(new Option(`${shortened(title, 90)} (${hits.length ? counted(hits.length, "hit") : "no hits"})`));
  chooser.selectedIndex = Math.max(0, queries.findIndex(({ hits }) => hits.length));
  if (queries.length) chooser.onchange();
  return labelled("Query", chooser);
}
