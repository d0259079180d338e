// Geometry for the drawing of groups.

const STEPS = 400;

/** Place names so that distance on the page follows distance along the pairs (stress layout). */
export function layOut(names, pairs, width, height, margin) {
  const hops = names.map((a) => names.map((b) => (a === b ? 0 : Infinity)));
  for (const [a, b] of pairs.map((pair) => pair.map((name) => names.indexOf(name)))) {
    hops[a][b] = hops[b][a] = 1;
  }
  for (const via of names.keys()) {
    for (const row of hops)
      row.forEach((far, to) => (row[to] = Math.min(far, row[via] + hops[via][to])));
  }
  const apart = Math.max(...hops.flat().filter(Number.isFinite)) + 0.5;
  const points = names.map((_, at) => {
    const angle = (2 * Math.PI * at) / names.length;
    return { x: 2 * Math.cos(angle), y: Math.sin(angle) };
  });
  for (let step = 0; step < STEPS; step++) {
    const rate = 0.5 * (1 - step / STEPS) ** 2;
    points.forEach((p, a) =>
      points.forEach((q, b) => {
        if (a >= b) return;
        const wanted = Math.min(hops[a][b], apart);
        const distance = Math.hypot(p.x - q.x, p.y - q.y) || 1e-6;
        const pull = (rate / wanted ** 2) * (1 - wanted / distance);
        const [dx, dy] = [pull * (q.x - p.x), pull * (q.y - p.y)];
        [p.x, p.y, q.x, q.y] = [p.x + dx, p.y + dy, q.x - dx, q.y - dy];
      }),
    );
  }
  const stretched = (axis, size) => {
    const values = points.map((point) => point[axis]);
    const [low, span] = [Math.min(...values), Math.max(...values) - Math.min(...values)];
    return values.map(
      (value) => margin + (size - 2 * margin) * (span ? (value - low) / span : 0.5),
    );
  };
  const [xs, ys] = [stretched("x", width), stretched("y", height)];
  return new Map(names.map((name, at) => [name, { x: xs[at], y: ys[at] }]));
}

/** The corners of the convex hull, by Andrew's monotone chain. */
export function hull(points) {
  const turn = (o, a, b) => (a.x - o.x) * (b.y - o.y) - (a.y - o.y) * (b.x - o.x);
  const half = (ordered) => {
    const chain = [];
    for (const point of ordered) {
      while (chain.length > 1 && turn(chain.at(-2), chain.at(-1), point) <= 0) chain.pop();
      chain.push(point);
    }
    return chain.slice(0, -1);
  };
  const ordered = points.toSorted((a, b) => a.x - b.x || a.y - b.y);
  return [...half(ordered), ...half(ordered.toReversed())];
}
