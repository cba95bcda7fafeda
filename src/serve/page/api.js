// Calls to the server.

import { askForToken, authorization } from "./sign-in.js";

export class Refusal extends Error {
  constructor({ reason, message }) {
    super(message);
    this.reason = reason;
  }
}

const unreachable = () => new Refusal({ reason: "unreachable", message: "the server does not answer; try again in a moment" });
/** Whether the server may be restarting, which jobs outlive. */
export const isPassing = (error) => ["unreachable", "unavailable"].includes(error.reason);

export const pause = () => new Promise((resolve) => setTimeout(resolve, 1000));
export const jobPath = (id) => `v1/jobs/${id}`;

/** The browser reports a broken connection as a TypeError. */
const connected = (promise) => promise.catch((error) => Promise.reject(error instanceof TypeError ? unreachable() : error));

export async function call(path, options = {}) {
  for (; ; await askForToken()) {
    const headers = { "content-type": "application/json", ...authorization() };
    const response = await connected(fetch(path, { ...options, headers }));
    if (response.ok) return response;
    // A proxy's error page is no JSON.
    if (response.status !== 401) throw await response.json().then((refusal) => new Refusal(refusal), unreachable);
  }
}

export const get = async (path, signal) => (await call(path, { signal })).json();
export const post = (path, value) => call(path, { method: "POST", body: JSON.stringify(value) });
export const result = (id, outfmt, signal) => call(`${jobPath(id)}/result?${new URLSearchParams({ outfmt })}`, { signal });
export const cancel = (id) => post(`${jobPath(id)}/cancel`);

/** A job's status as it changes. EventSource cannot send a token. */
export async function* statuses(id, signal) {
  const reader = (await call(`${jobPath(id)}/events`, { signal })).body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; !(chunk = await connected(reader.read())).done; ) {
    const events = (rest + chunk.value).split("\n\n");
    rest = events.pop();
    yield* events.map((event) => JSON.parse(event.slice("data: ".length)));
  }
}
