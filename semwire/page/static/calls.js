// Calls to the service that serves the page, which forwards them to the others.

import { byId } from "./dom.js";

/** Move the token from the address to this tab's storage, so that it is not shown or copied. */
export function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) sessionStorage.setItem("token", token);
  history.replaceState(null, "", location.pathname);
}

export async function call(name, body = {}) {
  const response = await fetch(`calls/${name}`, {
    method: "POST",
    headers: { Authorization: `Bearer ${sessionStorage.getItem("token")}` },
    body: JSON.stringify(body),
  }).catch(() => {
    throw new Error("The receiver does not answer. Is `semwire up` still running?");
  });
  byId("locked").hidden = response.status !== 401;
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

/** Send a message, and return the transmitter's account of it and the receiver's. */
export async function transmit(request) {
  const sent = await call("send", request);
  return { sent, message: await call("message", { id: sent.id }) };
}
