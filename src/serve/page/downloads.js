// The menu of downloads.

import { result } from "./api.js";
import { button, counted, element } from "./dom.js";
import { csv, safeTabSeparated } from "./spreadsheet.js";
import { reportingErrors } from "./wording.js";

const TAB_SEPARATED = ["tsv", "bed"];

function save(content, name) {
  const href = URL.createObjectURL(new Blob([content]));
  element("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/**
 * `exports` are made of the table's ticked rows, or of all if none is ticked: a name, an ending, and a function of the rows.
 * `formats` are the server's: a name, an ending, and the value of `outfmt`.
 */
export function downloadMenu(job, table, exports, formats) {
  const spreadsheet = ["Table for a spreadsheet (CSV)", "csv", (rows) => csv(table.columns.flatMap((column) => column.cells ?? column), rows)];
  const ofRows = table ? [spreadsheet, ...exports] : [];
  const fetched = (ending, outfmt) => async () => {
    const response = await result(job.id, outfmt);
    return TAB_SEPARATED.includes(ending) ? safeTabSeparated(await response.text()) : response.blob();
  };
  const ofJob = formats.map(([name, ending, outfmt]) => [name, ending, fetched(ending, outfmt)]);
  const group = (label, choices) => element("optgroup", { label }, ...choices.map(([name]) => new Option(name)));
  const rowsGroup = table && group("All rows, or those that you tick", ofRows);
  const select = element("select", { ariaLabel: "What to download" }, rowsGroup, group("The whole result", ofJob));

  const ticked = () => (select.selectedIndex < ofRows.length ? table.ticked() : []);
  const showScope = () => (start.textContent = ticked().length ? `Download ${counted(ticked().length, "row")}` : "Download");
  const download = async () => {
    if (start.ariaDisabled) return;
    const [, ending, make] = [...ofRows, ...ofJob][select.selectedIndex];
    const rows = ticked().length ? ticked() : table?.rows;
    Object.assign(start, { ariaDisabled: "true", textContent: "Preparing…" });
    try {
      save(await make(rows), `seqsweep-${job.id.slice(0, 8)}.${ending}`);
    } finally {
      start.ariaDisabled = null;
      showScope();
    }
  };
  const start = button("Download", reportingErrors(download));
  select.onchange = showScope;
  if (table) table.onTick = showScope;
  return element("div", { className: "row downloads" }, select, start);
}
