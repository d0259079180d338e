// Completing a fact, with the reasons for each answer.

import { call } from "./calls.js";
import { bar, byId, element, factView, percent, task } from "./dom.js";
import { parseFact, withGap, writeFact } from "./notation.js";

const CANDIDATES = 5;

function candidateView(query, candidate, roles, isFirst) {
  const offered = candidate.entities.filter((_, at) => query.entities[at] === null);
  const marked = (name) => ({
    kind: offered.includes(name) ? "inferred" : query.entities.includes(name) ? "shared" : "",
  });
  const reasons = candidate.support.length
    ? candidate.support.slice(0, 3).map((fact) => element("li", "", factView(fact, marked)))
    : [
        element(
          "li",
          "hint",
          "No stored fact ties it to the query: the learned model suggests it.",
        ),
      ];
  const inGap = (_, at) => ({ kind: query.entities[at] === null ? "inferred" : "" });
  const details = element(
    "details",
    "",
    element(
      "summary",
      "",
      factView({ ...candidate, roles }, inGap),
      candidate.known && element("span", "badge", "stored"),
      element(
        "span",
        "number",
        bar(candidate.probability),
        element("span", "figure", percent(candidate.probability)),
      ),
    ),
    element("ul", "", ...reasons),
  );
  details.open = isFirst;
  return details;
}

function strangerView(name, suggestions) {
  const close = suggestions.find((suggestion) => suggestion.name === name)?.did_you_mean[0];
  return element(
    "p",
    "hint",
    `“${name}” is unknown, so it gave no evidence.`,
    close && ` Did you mean “${close}”?`,
  );
}

export async function startCompletion() {
  const complete = task("completion", async () => {
    byId("candidates").replaceChildren();
    const query = parseFact(byId("query").value);
    if (!query) throw new Error("Write a fact with a gap, such as relation(name, ?).");
    const { results } = await call("complete", {
      queries: [query],
      top_k: CANDIDATES,
      explain: true,
    });
    const { candidates, roles, unknown_entities, suggestions } = results[0];
    byId("candidates").replaceChildren(
      ...unknown_entities.map((name) => strangerView(name, suggestions)),
      ...candidates.map((candidate, rank) => candidateView(query, candidate, roles, rank === 0)),
    );
  });
  byId("ask").addEventListener("submit", complete);
  const [fact] = (await call("sample", { count: 1 })).facts;
  if (!fact || byId("query").value) return;
  byId("query").value = writeFact(withGap(fact, Math.max(fact.entities.length - 2, 1)));
  await complete();
}
