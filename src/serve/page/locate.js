// The matches of patterns.

import { button, card, counted, element, hint, notice } from "./dom.js";
import { Table, column } from "./table.js";

export const format = () => "jsonl";
export const downloads = ({ count, flank }) => [["Table (TSV)", "tsv", "tsv"], ...(count || Number(flank) ? [] : [["BED", "bed", "bed"]])];

export const jsonLines = (text) => text.split("\n").filter(Boolean).map((line) => JSON.parse(line));
export const textColumn = (name, key, className = "name") =>
  column(name, key, { isText: true, show: (row) => element("span", { className }, row[key]) });
export const STRAND = { name: "Strand", value: ({ strand }) => (strand === "-" ? "minus" : "plus"), isText: true };

/** For a result with a row for each pattern or pair, whose column `key` counts what was found. */
export function showCounts(rows, columns, key, [one, many]) {
  const table = new Table([...columns, column(many[0].toUpperCase() + many.slice(1), key, { descends: true }), column("Sequences", "records", { descends: true })], rows);
  table.show();
  return { summary: counted(rows.reduce((sum, row) => sum + row[key], 0), one, many), body: card(table.filters, table.node), table };
}

function matched({ matched: letters, mismatchPositions, before, after }) {
  const node = element("span", { className: "letters" }, before && element("small", {}, before));
  let done = 0;
  for (const position of mismatchPositions) {
    node.append(letters.slice(done, position - 1), element("mark", {}, letters[position - 1]));
    done = position;
  }
  node.append(letters.slice(done), after ? element("small", {}, after) : "");
  return node;
}

export function show(text, { request, again }) {
  const [rows, name, pattern] = [jsonLines(text), textColumn("Pattern", "patternName"), textColumn("Letters", "pattern", "letters")];
  if (request.count) return showCounts(rows, [name, pattern], "matches", ["match", "matches"]);
  const flanks = Number(request.flank) ? [column("Before", "before"), column("After", "after")] : [];
  const table = new Table([
    { ...name, cells: [name, pattern] },
    textColumn("Sequence", "seqID"),
    STRAND,
    column("Start", "start"),
    column("End", "end"),
    column("Matched", "matched", { isText: true, show: matched, cells: [column("Matched", "matched"), ...flanks] }),
    column(request.edits ? "Edits" : "Mismatches", "mismatches", { limit: "most" }),
  ], rows);
  table.show();
  const found = new Set(rows.map(({ patternName }) => patternName)).size;
  const counting = button("Count each pattern", again({ count: true, flank: undefined }));
  return {
    summary: rows.length ? `${counted(rows.length, "match", "matches")} of ${counted(found, "pattern")}` : "No matches",
    notices: [rows.length ? hint("A pattern without a match has no row here. ", counting) : notice("Allowing “Mismatches” would find near matches.")],
    body: rows.length && card(table.filters, table.node),
    table,
  };
}
