// The strip of services, with the version of the knowledge base that each one holds.

import { call } from "./calls.js";
import { describeChannel, showChannel } from "./channel.js";
import { byId, counted } from "./dom.js";

const REPLICAS = ["kb_sync", "receiver", "transmitter"];

function show(id, state, text) {
  byId(id).dataset.state = state;
  byId(id).querySelector("span").textContent = text;
}

export async function refreshServices() {
  const [channel, ...statuses] = await Promise.all(
    ["channel", ...REPLICAS].map((name) => call(name).catch(() => null)),
  );
  if (channel) showChannel(channel);
  show("channel", channel ? "current" : "down", channel ? describeChannel(channel) : "no answer");
  statuses.forEach((status, at) => {
    if (!status) return show(REPLICAS[at], "down", "no answer");
    const behind = statuses[0] && status.version !== statuses[0].version;
    const parts = [
      `version ${status.version.split(".")[1] ?? 0}`,
      status.facts !== null && counted(status.facts, "fact"),
      behind && "catching up",
    ];
    show(REPLICAS[at], behind ? "behind" : "current", parts.filter(Boolean).join(" · "));
  });
}
