// Shows what the address names after its `#`: a tool, the list of jobs, or a job.

import * as align from "./align.js";
import { cancel, get, jobPath, post } from "./api.js";
import { listDatabases, refuseIfTooLarge, showFieldsThatApply } from "./databases.js";
import { byId } from "./dom.js";
import { fill, formOf, requestOf } from "./forms.js";
import { remember, showHistory } from "./history.js";
import { endOf, showProgress } from "./job.js";
import * as locate from "./locate.js";
import * as pcr from "./pcr.js";
import * as profiles from "./profiles.js";
import { resultsOf } from "./results.js";
import * as search from "./search.js";
import { equipBoxes } from "./text-box.js";
import { reportingErrors } from "./wording.js";

/** Each has the `format` that it reads, the `downloads` that the server makes, and a way to `show` a result. */
const TOOLS = { search, profiles, locate, pcr, align };
const place = () => location.hash.slice(1) || "search";

let showing = new AbortController();
/** The request that is on its way or running, as JSON; and its job's ID, if it came from the form. */
let pending = {};

function showTool(name) {
  for (const part of document.querySelectorAll("[data-tool]")) part.hidden = part.dataset.tool !== name;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
}

async function submit(request, isInForm) {
  const sent = { ...request, outfmt: TOOLS[formOf(request.command).dataset.tool].format() };
  const body = JSON.stringify(sent);
  if (pending.body === body) return;
  refuseIfTooLarge("the input", new Blob([body]).size);
  pending = { body };
  try {
    const job = await (await post("v1/jobs", sent)).json();
    remember(job, sent);
    if (isInForm) pending.id = job.id;
    location.hash = job.id;
  } catch (error) {
    pending = {};
    byId("results").hidden = true;
    throw error;
  }
}

async function showJob(id, signal) {
  const isOwn = pending.id === id;
  const request = isOwn ? JSON.parse(pending.body) : await get(`${jobPath(id)}/request`, signal);
  const form = formOf(request.command);
  if (!form) throw new Error(`this page cannot show a job of ${request.command}; its result is at ${jobPath(id)}/result`);
  showTool(form.dataset.tool);
  const otherKeys = isOwn ? {} : fill(form, request);
  showProgress("Starting");
  byId("running").hidden = byId("cancel").hidden = false;
  if (isOwn) byId("running").scrollIntoView({ block: "nearest" });
  try {
    let isKnown = isOwn;
    const job = await endOf(id, request, signal, (job) => {
      if (!isKnown) remember(job, request);
      isKnown = true;
    });
    if (job.state !== "done") throw new Error(job.error?.message ?? "the job was cancelled");
    showProgress("Fetching the result");
    byId("cancel").hidden = true;
    const again = (changes) => reportingErrors(() => submit({ ...request, ...changes }, false));
    const results = await resultsOf(TOOLS[form.dataset.tool], { job, request, otherKeys, signal, again });
    signal.throwIfAborted();
    byId("results").replaceChildren(...results);
    byId("results").hidden = false;
    if (!document.activeElement.matches("input, textarea, select")) byId("summary").focus();
  } finally {
    if (!signal.aborted) [byId("running").hidden, pending] = [true, {}];
  }
}

async function showPlace() {
  showing.abort();
  showing = new AbortController();
  byId("running").hidden = byId("results").hidden = true;
  byId("results").replaceChildren();
  if (pending.id !== place()) pending = {};
  if (place() === "jobs") showHistory(showing.signal);
  if (place() === "jobs" || Object.hasOwn(TOOLS, place())) return showTool(place());
  if (!document.querySelector("[data-tool]:not([hidden])")) showTool("search");
  if (!/^[0-9a-f]{32}$/.test(place())) throw new Error("this link names no job; a part of it may be missing");
  await showJob(place(), showing.signal);
}

equipBoxes();
for (const field of document.querySelectorAll("textarea, .letters")) Object.assign(field, { spellcheck: false, autocapitalize: "off" });
for (const form of Object.keys(TOOLS).map(formOf)) {
  form.onsubmit = reportingErrors((event) => {
    event.preventDefault();
    return submit(requestOf(form), true);
  });
  form.onchange = () => showFieldsThatApply(form);
  // The second half of a double click would submit again if the job were quick.
  form.querySelector(".primary").onclick = (event) => event.detail < 2;
}
byId("cancel").onclick = reportingErrors((event) => event.detail < 2 && cancel(place()));
window.onhashchange = reportingErrors(showPlace);
reportingErrors(() => listDatabases().then(showPlace))();
