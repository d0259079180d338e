// Facts as people type them: relation(name, "a name, with a comma", ?).

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;
const FACT = new RegExp(String.raw`^(${QUOTED}|[^\s("]+)\((.*)\)$`, "s");
const SLOT = String.raw`\s*(${QUOTED}|[^,]*?)\s*(,|$)`;
const IS_QUOTED = new RegExp(`^${QUOTED}$`);

const unquoted = (word) => (IS_QUOTED.test(word) ? JSON.parse(word) : word);
const quoted = (name, trouble) => (trouble.test(name) ? JSON.stringify(name) : name);

/** Return the fact on a line, or null if the line is not written as one. */
export function parseFact(line) {
  const [, relation, inside] = FACT.exec(line.trim()) ?? [];
  if (!relation) return null;
  const slots = new RegExp(SLOT, "y");
  const entities = [];
  for (let separator = ","; separator;) {
    const [, word, next] = slots.exec(inside);
    entities.push(word === "?" || word === "" ? null : unquoted(word));
    separator = next;
  }
  return { relation: unquoted(relation), entities };
}

export function writeFact({ relation, entities }) {
  const names = entities.map((name) =>
    name === null ? "?" : quoted(name, /[,"\n\r]|^\?$|^\s|\s$/),
  );
  return `${quoted(relation, /[\s("]/)}(${names.join(", ")})`;
}

export const withGap = ({ relation, entities }, at) => ({
  relation,
  entities: entities.with(at % entities.length, null),
});
