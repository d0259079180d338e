// Building the page. Strings only ever become text nodes, so a name cannot turn into markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children.filter((child) => child));
  return node;
}

export function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/** A bar that is filled to a share between 0 and 1. */
export function bar(share, className = "") {
  const fill = element("i", className);
  fill.style.width = `${100 * share}%`;
  return element("span", "bar", fill);
}

/** A fact as a row of slots. `slot(name, position)` may give each a class and a remark. */
export function factView({ relation, entities, roles = [] }, slot = () => ({})) {
  const slots = entities.map((name, at) => {
    const { kind = name === null ? "gap" : "", remark } = slot(name, at);
    const node = element(
      "bdi",
      `slot ${kind}`,
      name ?? "?",
      remark && element("small", "", remark),
    );
    node.title = roles[at] ?? "";
    return node;
  });
  return element("span", "fact", element("bdi", "relation", relation || "?"), ...slots);
}

export const whole = (number) => Math.round(number).toLocaleString("en");
export const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;

/** A probability, which rounding never turns into a certainty. */
export function percent(share) {
  if (share > 0.999) return ">99.9%";
  if (share < 0.001) return "<0.1%";
  return `${(100 * share).toFixed(share > 0.99 || share < 0.1 ? 1 : 0)}%`;
}

/** Wrap a section's work: one run at a time, the latest wish served last, and errors shown. */
export function task(sectionId, work) {
  const section = byId(sectionId);
  const problem = section.querySelector(".problem");
  let wanted = false;
  return async (event) => {
    event?.preventDefault();
    wanted = true;
    if (section.ariaBusy === "true") return;
    section.ariaBusy = "true";
    while (wanted) {
      wanted = false;
      try {
        await work();
        problem.hidden = true;
      } catch (error) {
        problem.textContent = error.message;
        problem.hidden = false;
      }
    }
    section.ariaBusy = "false";
  };
}
