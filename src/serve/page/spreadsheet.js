// Tables that a spreadsheet opens without running anything.

/** A cell that starts like a formula gets an apostrophe. Some settings also begin a cell after a comma or a semicolon. */
const asText = (cell) => cell.replace(/(^|[,;])(?=[\s"]*[=+\-@])/g, "$1'");
const isNumberOrStrand = (cell) => /^[+-]?([\d.]+(e[+-]?\d+)?)?$/.test(cell);
const safe = (cell) => (isNumberOrStrand(cell) ? cell : asText(cell));

export const safeTabSeparated = (text) => text.replace(/[^\t\n]+/g, safe);

/** The mark at its start tells Excel that it is UTF-8. */
export function csv(columns, rows) {
  const cell = (value) => (typeof value === "string" ? `"${safe(value).replaceAll('"', '""')}"` : (value ?? ""));
  const lines = [columns.map(({ name }) => name), ...rows.map((row) => columns.map(({ value }) => value(row)))];
  return `\ufeff${lines.map((values) => `${values.map(cell).join(",")}\r\n`).join("")}`;
}
