// Follows a job to its end.

import { isPassing, pause, statuses } from "./api.js";
import { byId } from "./dom.js";

/** Of the bar. The rest is for writing the result. */
const SCAN = 0.95;
const USUAL_ROUNDS = 5;

/** The server's `progress` is that of one stage, and stands at 1 between stages. */
function shareDone({ progress, stage }, rounds) {
  if (stage.startsWith("writing")) return SCAN + (1 - SCAN) * progress;
  const [first, last, all] = stage.match(/^\w+ (\d+) to (\d+) of (\d+)/)?.slice(1).map(Number) ?? [1, 1, 1];
  const ofBlock = (Number(stage.match(/round (\d+)/)?.[1] ?? 1) - 1 + (progress % 1)) / rounds;
  return (SCAN * (first - 1 + ofBlock * (last - first + 1))) / all;
}

export function showProgress(text, share = 0) {
  if (byId("state").textContent !== text) byId("state").textContent = text;
  byId("percent").textContent = share ? `${Math.floor(100 * share)}%` : "";
  if (share) byId("progress").value = share;
  else byId("progress").removeAttribute("value");
}

/** Gives its last status. `take` gets each. */
export async function endOf(id, request, signal, take) {
  const rounds = request.command === "jackhmmer" ? Number(request.N ?? USUAL_ROUNDS) : 1;
  for (let share = 0; ; await pause()) {
    try {
      for await (const job of statuses(id, signal)) {
        take(job);
        if (job.finished) return job;
        share = Math.max(share, shareDone(job, rounds));
        showProgress(job.state === "queued" ? "Waiting in the queue" : job.db ? `Searching ${job.db}` : "Working", share);
      }
    } catch (error) {
      if (!isPassing(error)) throw error;
      showProgress("Waiting for the server", share);
    }
  }
}
