// The products of primers.

import { result } from "./api.js";
import { button, card, counted, element, hint, notice } from "./dom.js";
import { gel } from "./gel.js";
import { STRAND, jsonLines, showCounts, textColumn } from "./locate.js";
import { Table, column } from "./table.js";

const PRIMERS = { FR: "both", FF: "forward alone", RR: "reverse alone" };

export const format = () => "jsonl";
export const downloads = ({ count }) => [["Table (TSV)", "tsv", "tsv"], ...(count ? [] : [["BED", "bed", "bed"]])];

export function show(text, { job, request, again }) {
  const [rows, pair] = [jsonLines(text), textColumn("Pair", "pairName")];
  const primers = [textColumn("Forward", "forward", "letters"), textColumn("Reverse", "reverse", "letters")];
  if (request.count) return showCounts(rows, request["by-record"] ? [pair, textColumn("Sequence", "seqID")] : [pair, ...primers], "products", ["product", "products"]);

  // FASTA has the products in the order of the rows.
  let records;
  const places = new Map(rows.map((row, place) => [row, place]));
  const fasta = async (products) => {
    records ??= (await (await result(job.id, "fasta")).text()).split(/(?<=\n)(?=>)/);
    return products.map((product) => records[places.get(product)]).join("");
  };
  const table = new Table([
    pair,
    textColumn("Sequence", "seqID"),
    column("Length", "length", { limit: "most" }),
    STRAND,
    column("Start", "start"),
    column("End", "end"),
    column("Forward mismatches", "forwardMismatches"),
    column("Reverse mismatches", "reverseMismatches"),
    { name: "Primers", value: (row) => PRIMERS[row.primers], isText: true },
  ], rows, async (product) => element("pre", { className: "wrapped" }, await fasta([product])));
  const picture = element("figure");
  table.onList = (products) => picture.replaceChildren(...(products.length ? gel(products) : []));
  table.show();

  const sequences = new Set(rows.map(({ seqID }) => seqID)).size;
  const counting = request["primer-file"] && hint("A pair without a product has no row here. ", button("Count each pair", again({ count: true })));
  const none = notice("Check that both primers are written from their 5′ ends. More “Mismatches” or a higher “Longest product” may find some.");
  return {
    summary: rows.length ? `${counted(rows.length, "product")} from ${counted(sequences, "sequence")}` : "No products",
    notices: [rows.length ? counting : none],
    body: rows.length && card(picture, table.filters, table.node),
    table,
    exports: [["Products (FASTA)", "fa", fasta]],
  };
}
