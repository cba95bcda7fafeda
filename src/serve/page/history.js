// The jobs that this browser has submitted or opened. The server lists none, so their IDs are kept here.

import { cancel, get, isPassing, jobPath, pause } from "./api.js";
import { button, byId, element, shortened } from "./dom.js";
import { formOf, textIn } from "./forms.js";
import { reportingErrors } from "./wording.js";

const MOST_JOBS = 100;
const STATES = { queued: "Waiting", running: "Running", done: "Done", failed: "Failed", cancelled: "Cancelled" };

const known = () => JSON.parse(localStorage.getItem("jobs") ?? "[]");
const keep = (jobs) => localStorage.setItem("jobs", JSON.stringify(jobs));
const without = (id) => known().filter((job) => job.id !== id);

export function remember({ id, command, db, created }, request) {
  const box = [...formOf(command).querySelectorAll("textarea")].find(({ name }) => request[name]);
  const text = [request.primers ?? request.pattern ?? textIn(request[box?.name])].flat().join(" ");
  const start = text.slice(0, 1000).trim();
  const title = shortened(start.match(/^NAME +(.*)/m)?.[1] ?? start.split("\n")[0].replace(/^>/, ""), 100);
  keep([{ id, command, db, created, title }, ...without(id)].sort((a, b) => b.created - a.created).slice(0, MOST_JOBS));
}

function entry({ id, command, db, created, title }, signal) {
  const tool = document.querySelector(`nav [href="#${formOf(command).dataset.tool}"]`).textContent;
  const when = new Date(1000 * created).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  const state = element("span", { className: "state" });
  const stop = button("Cancel", reportingErrors(() => cancel(id)), { hidden: true });
  const remove = () => {
    keep(without(id));
    (item.nextSibling ?? item.previousSibling)?.querySelector("a").focus();
    item.remove();
  };
  const about = element("small", {}, [tool, db, when].filter(Boolean).join(" · "));
  const link = element("div", { className: "wide" }, element("a", { href: `#${id}` }, title || id), about);
  const item = element("li", { className: "row" }, link, state, stop, button("Remove", remove));
  follow(id, signal, (name, text) => {
    Object.assign(state, { textContent: text, className: `state ${name}` });
    stop.hidden = !["queued", "running"].includes(name);
  });
  return item;
}

/** It asks again and again, because a browser opens only a few streams to one server. */
async function follow(id, signal, show) {
  for (; !signal.aborted; await pause()) {
    try {
      const { state, finished } = await get(jobPath(id), signal);
      show(state, STATES[state]);
      if (finished) return;
    } catch (error) {
      if (error.reason === "not_found") return show("expired", "Expired");
      show("unknown", isPassing(error) ? "No answer" : "Unknown");
    }
  }
}

export const showHistory = (signal) => byId("job-list").replaceChildren(...known().map((job) => entry(job, signal)));
