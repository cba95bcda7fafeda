// What every result has: a summary, the job's warnings, and downloads.

import { result } from "./api.js";
import { card, element, notice } from "./dom.js";
import { downloadMenu } from "./downloads.js";
import { formOf } from "./forms.js";
import { inWordsOf } from "./wording.js";

const LARGEST_SHOWN = 100e6;

async function viewOf(tool, context) {
  const response = await result(context.job.id, tool.format(), context.signal);
  if (Number(response.headers.get("content-length")) <= LARGEST_SHOWN) return tool.show(await response.text(), context);
  response.body.cancel();
  return { summary: "Too many results to show", notices: [notice("Download them, or ask for fewer.")] };
}

/**
 * A tool's `show` gives a `summary`, and may give `notices`, a `body`, its `table`, and `exports` of that table's rows.
 * `context` has the `job`, its `request`, a `signal` for leaving it, and `again`, which submits it with changed keys.
 */
export async function resultsOf(tool, context) {
  const { job, request, otherKeys } = context;
  const { summary, notices = [], body, table, exports = [] } = await viewOf(tool, context);
  const heading = element("h2", { id: "summary", tabIndex: -1 }, `${summary}${job.db ? ` in ${job.db}` : ""}`);
  const about = element("small", {}, `${(job.finished - job.created).toFixed(2)} s · `, element("a", { href: `#${job.id}` }, "Link to this job"));

  const isAdvice = (message) => message.startsWith("warning: ") || message.includes("--mask");
  const warnings = job.messages.filter(isAdvice).map((message) => inWordsOf(formOf(job.command), message.replace(/^warning: /, "")).text);
  const others = Object.entries(otherKeys).map(([key, value]) => `${key}: ${value.name ?? JSON.stringify(value).slice(0, 60)}`);
  if (others.length) warnings.push(`This job also had settings that the form lacks: ${others.join(", ")}.`);

  const menu = table?.rows.length !== 0 && downloadMenu(job, table, exports, tool.downloads(request));
  const head = element("div", { className: "row" }, element("div", { className: "wide" }, heading, about), menu);
  return [card(head, ...notices.filter(Boolean), ...warnings.map((warning) => notice(warning))), body].filter(Boolean);
}
