// Pairs that cross the link, and the groups that the receiver makes of them.

import { call, transmit } from "./calls.js";
import { byId, counted, percent, shape, task } from "./dom.js";
import { hull, layOut } from "./layout.js";

const GROUPS = 5;
const COLOURS = 6;
const LONGEST_LABEL = 16;

const keyOf = (names) => JSON.stringify([...new Set(names)].sort());

function pairsWithin(facts) {
  const pairs = facts.flatMap(({ entities }) =>
    entities.flatMap((a) => entities.filter((b) => a < b).map((b) => [a, b])),
  );
  return [...new Map(pairs.map((pair) => [keyOf(pair), pair])).values()];
}

function drawPairs(pairs) {
  const { width, height } = byId("drawing").viewBox.baseVal;
  const places = layOut([...new Set(pairs.flat())], pairs, width, height, 40);
  const lines = pairs.map((pair) => {
    const [a, b] = pair.map((name) => places.get(name));
    return shape("line", { x1: a.x, y1: a.y, x2: b.x, y2: b.y });
  });
  const nodes = [...places].flatMap(([name, { x, y }]) => [
    shape("circle", { cx: x, cy: y, r: 3.5 }, shape("title", {}, name)),
    shape(
      "text",
      { x, y: y - 8 },
      name.length > LONGEST_LABEL ? `${name.slice(0, LONGEST_LABEL)}…` : name,
    ),
  ]);
  byId("drawing").replaceChildren(...lines, ...nodes);
  return places;
}

function drawGroups(groups, places) {
  const outlines = groups.map(({ entities, relation, probability }, number) => {
    const corners = hull(
      entities.filter((name) => places.has(name)).map((name) => places.get(name)),
    );
    const outline = shape(
      "polygon",
      {
        class: `colour-${number % COLOURS}`,
        points: corners.map(({ x, y }) => `${x},${y}`).join(" "),
      },
      shape("title", {}, `${relation ?? "group"}(${entities.join(", ")}): ${percent(probability)}`),
    );
    outline.style.animationDelay = `${0.3 + 0.25 * number}s`;
    return outline;
  });
  byId("drawing").prepend(...outlines);
}

export async function startGroups() {
  let facts, pairs, places;
  let isSent = false;
  const drawSample = async () => {
    ({ facts } = await call("sample", { count: GROUPS }));
    pairs = pairsWithin(facts);
    places = drawPairs(pairs);
  };
  const send = task("groups", async () => {
    if (isSent || !pairs) await drawSample();
    isSent = true;
    if (!pairs.length) throw new Error("The knowledge base has no facts to make pairs of.");
    const { message } = await transmit({ pairs });
    drawGroups(message.hyperedges, places);
    const truth = new Set(facts.map(({ entities }) => keyOf(entities)));
    const exact = message.hyperedges.filter(({ entities }) => truth.has(keyOf(entities))).length;
    byId("grouping").textContent =
      `${counted(pairs.length, "pair")} arrived ${message.status}, and became ` +
      `${counted(message.hyperedges.length, "group")}: ${exact} of the ${truth.size} true ones.`;
  });
  byId("regroup").addEventListener("click", send);
  await drawSample();
}
