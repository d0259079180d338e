// Starts each part of the page. Until the user sends or tunes, the page only reads.

import { takeToken } from "./calls.js";
import { startChannel } from "./channel.js";
import { startCompletion } from "./completion.js";
import { startGroups } from "./groups.js";
import { sendAgain, startLink } from "./link.js";
import { refreshServices } from "./services.js";

const REFRESH_MILLISECONDS = 1000;

takeToken();
addEventListener("hashchange", () => location.reload());
startChannel(() => {
  refreshServices();
  sendAgain();
});
Promise.allSettled([startLink(), startCompletion(), startGroups()]);

while (true) {
  if (!document.hidden) await refreshServices();
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MILLISECONDS));
}
