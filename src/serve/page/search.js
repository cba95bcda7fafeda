// The result of a search.

import { alignment } from "./alignment.js";
import { result } from "./api.js";
import { server } from "./databases.js";
import { button, card, counted, element, notice, number } from "./dom.js";
import { COLUMNS, formatWith, orientation, readHits } from "./hits.js";
import { overview } from "./overview.js";
import { queryChooser, summaryOf, withoutHits } from "./queries.js";
import { Table, column } from "./table.js";

/** So many numbers of records fit in an address. */
const SUBJECTS_AT_ONCE = 2000;

const taxonNames = () => (server.has_taxonomy ? ["sscinames"] : []);
export const format = () => formatWith(taxonNames());

export const downloads = () => [
  ["BLAST's table (TSV)", "tsv", "6 header std stitle"],
  ["Alignments (text)", "txt", "pairwise"],
  ["Aligned stretches (FASTA)", "fa", "regions"],
  ["Aligned pairs (FASTA)", "fa", "fasta"],
  ["BLAST's XML", "xml", "xml"],
  ["JSON Lines", "jsonl", "jsonl"],
];

/** The taxonomy's name, or else the one in a header of UniProt or UniRef, or else the taxon's number. */
function organismOf({ sscinames = "N/A", stitle, staxids }) {
  if (sscinames !== "N/A") return sscinames;
  return stitle.match(/ (?:OS|Tax)=(.+?)(?= \w+=|$)/)?.[1] ?? (staxids === "0" ? "" : `taxon ${staxids}`);
}

function taxonColumns(hits) {
  for (const hit of hits) hit.organism = organismOf(hit);
  const ids = hits.some(({ staxids }) => staxids !== "0") ? [{ name: "Taxon ID", value: ({ staxids }) => (staxids === "0" ? "" : staxids) }] : [];
  const show = (hit) => element("span", { className: "organism", title: hit.organism }, hit.organism);
  return hits.some(({ organism }) => organism) ? [column("Organism", "organism", { isText: true, show, cells: [column("Organism", "organism"), ...ids] })] : [];
}

async function wholeSequences(job, hits) {
  const [records, parts] = [[...new Set(hits.map(({ sindex }) => sindex))], []];
  while (records.length) parts.push(await (await result(job.id, `subjects ${records.splice(0, SUBJECTS_AT_ONCE).join(" ")}`)).blob());
  return new Blob(parts);
}

function moreHits(queries, { job, again }) {
  const cut = Number(job.messages.join().match(/(\d+) had more than/)?.[1]);
  if (!cut) return undefined;
  const top = queries.reduce((most, { hits }) => Math.max(most, hits.length), 0);
  const who = queries.length === 1 ? "There are" : `${counted(cut, "query has", "queries have")}`;
  return notice(`${who} more hits than the ${number(top)} that you asked for. `, button("Get all hits", again({ top: "all" })));
}

export function show(text, context) {
  const { queries, program } = readHits(text, taxonNames());
  const all = queries.flatMap(({ hits }) => hits);
  const { query, subject, evalue, bits, identity, cover, inQuery, inSubject } = COLUMNS;
  const first = { ...subject, cells: [...query.cells, ...subject.cells] };
  const columns = [first, ...taxonColumns(all), evalue, bits, identity, cover, ...orientation(program), inQuery, inSubject];
  const table = new Table(columns, all, (hit) => alignment(hit, program));

  const picture = element("div");
  table.onList = (hits) => picture.replaceChildren(hits.length ? overview(hits, (hit) => table.open(hit).focus()) : "");

  return {
    summary: summaryOf(queries),
    notices: [moreHits(queries, context), withoutHits(queries)],
    body: all.length && card(queryChooser(queries, table), picture, table.filters, table.node),
    table,
    exports: [["Whole sequences (FASTA)", "fa", (hits) => wholeSequences(context.job, hits)]],
  };
}
