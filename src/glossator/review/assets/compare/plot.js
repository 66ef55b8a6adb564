// Plots each system's score against length buckets.

const [WIDTH, HEIGHT, LEFT, TOP, BOTTOM] = [560, 260, 34, 12, 36];
/** The style sheet defines this many of each. Coprime counts give 20 distinct line styles. */
const [COLOR_COUNT, DASH_COUNT] = [5, 4];

function createSvgElement(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** The line of the system at `index`. Each of `points` is [x, y, tooltip]. */
function renderSeries(index, points) {
  return createSvgElement(
    "g",
    { class: `color${index % COLOR_COUNT}` },
    createSvgElement("polyline", {
      class: `dash${index % DASH_COUNT}`,
      points: points.map(([x, y]) => [x, y]),
    }),
    ...points.map(([cx, cy, title]) =>
      createSvgElement("circle", { cx, cy, r: 3 }, createSvgElement("title", {}, title)),
    ),
  );
}

function renderLegendEntry(system, index) {
  const sample = renderSeries(index, [
    [3, 5, ""],
    [37, 5, ""],
  ]);
  return createElement(
    "span",
    "",
    createSvgElement("svg", { viewBox: "0 0 40 10" }, sample),
    escapeInvisible(system),
  );
}

/** Round axis values, from 0 to the first one that is at least `maxValue`. */
function computeTicks(maxValue) {
  const step = [0.2, 0.5, 1, 2, 5, 10].find((size) => maxValue / size <= 6) ?? 20;
  return Array.from(
    { length: Math.max(Math.ceil(maxValue / step), 1) + 1 },
    (_, index) => index * step,
  );
}

function renderPlot(caption, systems, metric, buckets) {
  const values = computeTicks(
    Math.max(...buckets.flatMap((bucket) => Object.values(bucket.scores[metric]))),
  );
  const getX = (index) => LEFT + ((index + 0.5) * (WIDTH - LEFT)) / buckets.length;
  const getY = (score) => TOP + (1 - score / values.at(-1)) * (HEIGHT - TOP - BOTTOM);
  const formatRange = ({ shortest, longest }) => [...new Set([shortest, longest])].join("\u2013");
  const grid = values.flatMap((value) => [
    createSvgElement("line", { x1: LEFT, x2: WIDTH, y1: getY(value), y2: getY(value) }),
    createSvgElement(
      "text",
      { class: "value", x: LEFT - 6, y: getY(value) },
      Number(value.toFixed(1)),
    ),
  ]);
  const labels = buckets.flatMap((bucket, index) => [
    createSvgElement("text", { x: getX(index), y: HEIGHT - 19 }, formatRange(bucket)),
    createSvgElement(
      "text",
      { class: "item-count", x: getX(index), y: HEIGHT - 5 },
      bucket.items.toLocaleString("en"),
    ),
  ]);
  const createPointMapper = (system) => (bucket, index) => {
    const score = bucket.scores[metric][system];
    return [
      getX(index),
      getY(score),
      `${escapeInvisible(system)}, ${formatRange(bucket)} tokens: ${score.toFixed(2)}`,
    ];
  };
  const lines = systems.map((system, index) =>
    renderSeries(index, buckets.map(createPointMapper(system))),
  );
  const svg = createSvgElement(
    "svg",
    { viewBox: [0, 0, WIDTH, HEIGHT] },
    ...grid,
    ...labels,
    ...lines,
  );
  return createElement("figure", "panel", createElement("figcaption", "", caption), svg);
}
