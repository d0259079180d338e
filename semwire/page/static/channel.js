// The channel's controls.

import { call } from "./calls.js";
import { byId, counted, task } from "./dom.js";

const [snr, loss, fading, quantize] = ["snr", "loss", "fading", "quantize"].map(byId);
const NO_NOISE = snr.max;
const READERS = {
  snr: () => ({ snr_db: snr.value === NO_NOISE ? null : snr.valueAsNumber }),
  loss: () => ({ loss: loss.valueAsNumber }),
  fading: () => ({ fading: fading.value }),
  quantize: () => ({ quantize_bits: Number(quantize.value) || null }),
};
let changes = {}; // What the user has moved, and the proxy has not yet heard.

const decibels = (level) => (level === null ? "no noise" : `${level} dB`.replace("-", "−"));
const share = (part) => `${Math.round(100 * part)}%`;

export function describeChannel(settings) {
  const parts = [
    decibels(settings.snr_db),
    settings.fading !== "none" && "fading",
    settings.loss > 0 && `${share(settings.loss)} lost`,
    settings.quantize_bits && counted(settings.quantize_bits, "bit"),
  ];
  return parts.filter(Boolean).join(" · ");
}

/** Show the settings in force, unless the user is in the middle of changing them. */
export function showChannel(settings) {
  if (Object.keys(changes).length || byId("tuning").ariaBusy === "true") return;
  snr.value = settings.snr_db ?? NO_NOISE;
  loss.value = settings.loss;
  fading.value = settings.fading;
  quantize.value = settings.quantize_bits ?? "";
  label(settings);
}

function label({ snr_db, loss }) {
  if (snr_db !== undefined) byId("snr-text").value = decibels(snr_db);
  if (loss !== undefined) byId("loss-text").value = share(loss);
}

export function startChannel(onTuned) {
  quantize.add(new Option("None", ""));
  for (let bits = 1; bits <= 8; bits++) quantize.add(new Option(counted(bits, "bit"), bits));
  const tune = task("tuning", async () => {
    const wanted = changes;
    changes = {};
    await call("tune", { ...(await call("channel")), ...wanted });
    onTuned();
  });
  byId("settings").addEventListener("input", ({ target }) => {
    label(Object.assign(changes, READERS[target.id]()));
  });
  byId("settings").addEventListener("change", tune);
}
