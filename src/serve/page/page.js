// The form, and a job from its submission to its result. The address after `#` names the job.

import { COLUMNS, byId, element, showHits } from "./results.js";

const FORMAT = `jsonl ${COLUMNS}`;
const LARGEST_SHOWN = 50e6;
const jobPath = () => `v1/jobs/${encodeURIComponent(location.hash.slice(1))}`;
let following = new AbortController();

async function call(path, options = {}) {
  const token = sessionStorage.getItem("token");
  const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
  const response = await fetch(path, { ...options, headers });
  byId("sign-in").hidden = response.status !== 401;
  if (response.status === 401) throw new Error(token ? "That is not the server's token." : "");
  if (!response.ok) throw new Error((await response.json()).message);
  return response;
}

function reportingErrors(work) {
  return async (event) => {
    event?.preventDefault();
    byId("error").hidden = true;
    try {
      await work(event);
    } catch (error) {
      if (error.name === "AbortError") return;
      Object.assign(byId("error"), { textContent: error.message, hidden: !error.message });
      byId("running").hidden = true;
    }
  };
}

const pause = () => new Promise((resolve) => setTimeout(resolve, 1000));

async function listDatabases() {
  const isReady = (await fetch("readyz")).ok;
  const { databases } = await (await call("v1/databases")).json();
  const chosen = byId("db").value || localStorage.getItem("db");
  const option = ({ name, type, records }) =>
    new Option(`${name} (${records.toLocaleString("en")} ${type === "dna" ? "DNA" : type} sequences)`, name, false, name === chosen);
  byId("db").replaceChildren(...databases.map(option));
  if (!isReady) pause().then(listDatabases);
}

async function submit() {
  const text = byId("query").value.trim();
  const request = {
    command: "search",
    query: /^[>@;]/.test(text) ? text : `>query\n${text}`,
    db: byId("db").value,
    evalue: byId("evalue").value.trim(),
    top: byId("top").value,
    translate: byId("translate").checked,
    mask: byId("mask").checked ? "low-complexity" : "none",
    outfmt: FORMAT,
  };
  localStorage.setItem("db", request.db);
  location.hash = (await (await call("v1/jobs", { method: "POST", body: JSON.stringify(request) })).json()).id;
}

// EventSource cannot send a token.
async function* statuses(path, signal) {
  const reader = (await call(`${path}/events`, { signal })).body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
    const events = (rest + chunk.value).split("\n\n");
    rest = events.pop();
    yield* events.map((event) => JSON.parse(event.slice("data: ".length)));
  }
}

async function endOf(path, signal) {
  for (; ; await pause()) {
    try {
      for await (const job of statuses(path, signal)) {
        if (job.finished) return job;
        byId("state").textContent = job.state === "queued" ? "Waiting in the queue" : `Searching ${job.db ?? ""}`;
        byId("progress").value = job.progress;
      }
    } catch (error) {
      // A job outlives a restart of the server, which fetch reports like this.
      if (!(error instanceof TypeError)) throw error;
      byId("state").textContent = "Waiting for the server";
    }
  }
}

async function showJob() {
  following.abort();
  following = new AbortController();
  const [path, signal] = [jobPath(), following.signal];
  byId("results").hidden = true;
  byId("running").hidden = !location.hash;
  if (!location.hash) return;
  const job = await endOf(path, signal);
  if (job.state !== "done") throw new Error(job.error?.message ?? "The job was cancelled.");
  if (["locate", "pcr"].includes(job.command)) throw new Error(`This page shows alignments. The job's matches are at ${path}/result.`);
  const isShown = job.result_bytes <= LARGEST_SHOWN;
  const text = isShown ? await (await call(`${path}/result?${new URLSearchParams({ outfmt: FORMAT })}`, { signal })).text() : "";
  const hits = text.split("\n").filter(Boolean).map((line) => JSON.parse(line));
  const found = isShown ? `${hits.length.toLocaleString("en")} ${hits.length === 1 ? "hit" : "hits"}` : "Too many hits to show";
  byId("summary").textContent = `${found}${job.db ? ` in ${job.db}` : ""}, after ${(job.finished - job.created).toFixed(2)} s`;
  byId("link").href = location.href;
  const warnings = job.messages.filter((message) => message.startsWith("warning: "));
  byId("warnings").replaceChildren(...warnings.map((warning) => element("li", { textContent: warning })));
  showHits(hits);
  byId("running").hidden = true;
  byId("results").hidden = false;
}

async function download() {
  const { value, dataset } = byId("format").selectedOptions[0];
  const href = URL.createObjectURL(await (await call(`${jobPath()}/result?outfmt=${value}`)).blob());
  element("a", { href, download: `seqsweep-${location.hash.slice(1, 9)}.${dataset.ending}` }).click();
  URL.revokeObjectURL(href);
}

async function readFile(file) {
  if (!file) return;
  const stream = file.name.endsWith(".gz") ? file.stream().pipeThrough(new DecompressionStream("gzip")) : file.stream();
  byId("query").value = await new Response(stream).text();
}

const start = () => listDatabases().then(showJob);
const hasFiles = (event) => event.dataTransfer.types.includes("Files");

byId("search").onsubmit = reportingErrors(submit);
byId("sign-in").onsubmit = reportingErrors(() => {
  sessionStorage.setItem("token", byId("token").value.trim());
  return start();
});
byId("cancel").onclick = reportingErrors(() => call(`${jobPath()}/cancel`, { method: "POST" }));
byId("download").onclick = reportingErrors(download);
byId("choose").onclick = () => byId("file").click();
byId("file").onchange = reportingErrors(() => readFile(byId("file").files[0]));
document.ondragover = (event) => !hasFiles(event);
document.ondrop = (event) => !hasFiles(event) || reportingErrors(() => readFile(event.dataTransfer.files[0]))(event);
window.onhashchange = reportingErrors(showJob);
reportingErrors(start)();
