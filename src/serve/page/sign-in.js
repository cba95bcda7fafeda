// The server's token: asking for it, and keeping it for as long as the tab is open.

import { byId } from "./dom.js";

/** No header can hold anything else. */
const isPossible = (token) => /^[!-~]+$/.test(token);
let asking;

export function authorization() {
  const token = sessionStorage.getItem("token") ?? "";
  return isPossible(token) ? { authorization: `Bearer ${token}` } : {};
}

function complain(text) {
  Object.assign(byId("token-error"), { textContent: text, hidden: !text });
  byId("token").select();
  byId("token").focus();
}

function show(isAsking) {
  byId("sign-in").hidden = !isAsking;
  document.querySelector("main").hidden = isAsking;
}

/** Ends when there is a token to try. */
export function askForToken() {
  asking ??= new Promise((resolve) => {
    show(true);
    complain(sessionStorage.getItem("token") ? "That is not the server's token. Try again." : "");
    sessionStorage.removeItem("token");
    byId("sign-in").onsubmit = (event) => {
      event.preventDefault();
      const token = byId("token").value.trim();
      if (!isPossible(token)) return complain("That cannot be a token. Paste it again, without quotation marks or blanks.");
      sessionStorage.setItem("token", token);
      asking = undefined;
      show(false);
      resolve();
    };
  });
  return asking;
}
