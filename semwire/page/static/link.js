// Sending facts, and showing what arrived beside what was sent.

import { call, transmit } from "./calls.js";
import { bar, byId, counted, element, factView, percent, task, whole } from "./dom.js";
import { parseFact, withGap, writeFact } from "./notation.js";

const SAMPLE_SIZE = 32;
const GAPS = { 1: 2, 5: 3 }; // From a row of the sample to the position left out of it.
let lastFacts = null;
let nextMessage = null; // Set by the user. Without it, the last facts cross the new channel.

async function typedFacts() {
  const facts = [];
  for (const line of byId("facts")
    .value.split("\n")
    .filter((text) => text.trim())) {
    const typed = parseFact(line);
    const found = typed ? [typed] : (await call("extract", { text: line })).facts;
    if (!found.length)
      throw new Error(`This is no fact, and names fewer than two known things: ${line}`);
    facts.push(...found.map(({ relation, entities }) => ({ relation, entities })));
  }
  if (!facts.length) throw new Error("Type a fact first.");
  return facts;
}

function arrivalRow(fact, arrived) {
  const slot = (name, at) => {
    if (arrived.inferred.includes(at)) {
      return { kind: "inferred", remark: `guess ${percent(arrived.probability)}` };
    }
    if (arrived.unknown.includes(at)) return { kind: "gap", remark: "new name" };
    return name === (fact.entities[at]?.normalize() ?? null) ? {} : { kind: "wrong" };
  };
  const received = factView(arrived, slot);
  received.firstChild.classList.toggle("wrong", arrived.relation !== fact.relation.normalize());
  const confidence = arrived.lost ? "lost" : percent(arrived.confidence);
  return element(
    "tr",
    "",
    element("td", "", factView(fact)),
    element("td", "received", received),
    element("td", "number", bar(arrived.confidence), element("span", "figure", confidence)),
  );
}

function showCost(sent, limit, count) {
  const longest = Math.max(sent.channel_uses, limit.channel_uses ?? 0);
  const line = (name, uses, className) =>
    element(
      "div",
      `measure ${className}`,
      element("span", "", name),
      element("b", "", (uses / count).toFixed(1)),
      bar(uses / longest, className),
    );
  const remark = limit.channel_uses
    ? `The limit is Shannon's, for ${whole(limit.bits / count)} packed bits a fact.`
    : limit.bits === null
      ? "Packed bits cannot carry a new name."
      : "Add noise to compare with the limit for packed bits.";
  byId("cost").replaceChildren(
    line(
      sent.status === "verified" ? "Semwire" : "Semwire, unverified",
      sent.channel_uses,
      sent.status,
    ),
    limit.channel_uses ? line("Packed-bits limit", limit.channel_uses, "limit") : "",
    element(
      "p",
      "hint",
      `${counted(sent.channel_uses, "use")} in ${counted(sent.rounds, "round")}. ${remark}`,
    ),
  );
}

const run = task("link", async () => {
  const fresh = nextMessage;
  nextMessage = null;
  if (fresh) byId("arrivals").hidden = true;
  byId("status").className = "";
  byId("status").textContent = "";
  const facts = fresh ? await typedFacts() : lastFacts;
  const symbols_per_fact = Number(byId("budget").value) || null;
  const channel = await call("channel");
  const { sent, message } = await transmit({
    facts,
    symbols_per_fact,
    learn: fresh?.learn ?? false,
  });
  lastFacts = facts;
  showCost(sent, await call("limit", { facts, channel }), facts.length);
  byId("status").className = `badge ${message.status}`;
  byId("status").textContent = message.status;
  byId("arrivals").tBodies[0].replaceChildren(
    ...facts.map((fact, at) => arrivalRow(fact, message.facts[at])),
  );
  byId("arrivals").hidden = false;
});

export const sendAgain = () => lastFacts && run();

export async function startLink() {
  const resample = task("link", async () => {
    const { facts, held_out } = await call("sample", { count: SAMPLE_SIZE });
    const offered = facts.map((fact, row) => (row in GAPS ? withGap(fact, GAPS[row]) : fact));
    byId("facts").value = offered.map(writeFact).join("\n");
    byId("provenance").textContent = held_out
      ? "Samples are held-out flights."
      : "Samples are stored facts, which cost less than new ones.";
  });
  byId("resample").addEventListener("click", resample);
  byId("budget").addEventListener("change", sendAgain);
  byId("compose").addEventListener("submit", (event) => {
    nextMessage = { learn: byId("learn").checked };
    run(event);
  });
  await resample();
}
