// Draws the calls of a type as a layered graph, with each caller to the left of its callees.

const [CHARACTER_WIDTH, NODE_HEIGHT, ROW_HEIGHT, COLUMN_GAP, PADDING] = [7.3, 22, 29, 48, 9];
const MIN_SCALE = 0.75;

function createSvgElement(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** Returns a node for each member name and for each other type. */
function buildGraph(calls) {
  const nodes = new Map();
  const getNode = (name, isExternal) => {
    const key = `${isExternal} ${name}`;
    if (!nodes.has(key)) {
      nodes.set(key, { name, isExternal, callers: new Set(), callees: new Set(), methods: new Set() });
    }
    return nodes.get(key);
  };
  for (const { caller, callee, callee_type: calleeType } of calls) {
    const [source, target] = [getNode(caller, false), getNode(calleeType || callee, !!calleeType)];
    source.callees.add(target);
    target.callers.add(source);
    target.methods.add(callee);
  }
  return [...nodes.values()];
}

/** Returns the columns. A member's is the length of its longest chain of callers, cycles aside. */
function assignColumns(nodes) {
  const [postOrder, visited] = [[], new Set()];
  const visit = (node) => {
    if (visited.has(node) || node.isExternal) return;
    visited.add(node);
    node.callees.forEach(visit);
    postOrder.push(node);
  };
  nodes.toSorted((a, b) => a.callers.size - b.callers.size).forEach(visit);
  for (const node of postOrder.toReversed()) {
    node.column = Math.max(-1, ...[...node.callers].map((caller) => caller.column ?? -1)) + 1;
  }
  const lastColumn = Math.max(...postOrder.map((node) => node.column)) + 1;
  for (const node of nodes) node.column ??= lastColumn;
  return Object.values(Object.groupBy(nodes, (node) => node.column));
}

/** Places each node as near to the mean row of its callers as the nodes above it allow. */
function positionNodes(columns) {
  const rowCount = Math.max(...columns.map((column) => column.length));
  let x = 1;
  for (const column of columns) {
    for (const node of column) {
      const rows = [...node.callers].flatMap((caller) => caller.row ?? []);
      node.idealRow = rows.length ? rows.reduce((sum, row) => sum + row) / rows.length : 0;
    }
    column.sort((a, b) => a.idealRow - b.idealRow);
    const width = Math.max(...column.map((node) => node.name.length)) * CHARACTER_WIDTH + 2 * PADDING;
    let nextRow = 0;
    for (const [index, node] of column.entries()) {
      const row = Math.min(Math.max(nextRow, node.idealRow), rowCount - column.length + index);
      Object.assign(node, { row, x, width, y: (row + 0.75) * ROW_HEIGHT });
      nextRow = row + 1;
    }
    x += width + COLUMN_GAP;
  }
  return { width: x - COLUMN_GAP + 2 * PADDING, height: (rowCount + 0.5) * ROW_HEIGHT };
}

function renderEdge(source, target) {
  const [startX, endX] = [source.x + source.width, target.x];
  if (source === target) {
    const [x, y] = [startX - 22, source.y - NODE_HEIGHT / 2];
    const loop = `M${x},${y} C${x},${y - 10} ${startX + 16},${y - 10} ${startX},${source.y - 3}`;
    return createSvgElement("g", { class: "edge" }, createSvgElement("path", { d: loop }));
  }
  const bend = COLUMN_GAP / 2 + Math.abs(endX - startX - COLUMN_GAP) / 8;
  const controls = `${startX + bend},${source.y} ${endX - bend},${target.y}`;
  return createSvgElement(
    "g",
    { class: target.isExternal ? "edge outgoing" : "edge" },
    createSvgElement("path", { d: `M${startX},${source.y} C${controls} ${endX - 5},${target.y}` }),
    createSvgElement("polygon", {
      points: `${endX},${target.y} ${endX - 7},${target.y - 3.5} ${endX - 7},${target.y + 3.5}`,
    }),
  );
}

function renderNode(node, href) {
  const { name, x, y, width } = node;
  const role = node.isExternal ? "external" : href ? "entry" : "internal";
  const title = node.isExternal ? `${name}: ${[...node.methods].join(", ")}` : name;
  return createSvgElement(
    href ? "a" : "g",
    { class: `node ${role}`, ...(href ? { href } : { tabindex: 0 }) },
    createSvgElement("title", {}, escapeInvisible(title)),
    createSvgElement("rect", { x, y: y - NODE_HEIGHT / 2, width, height: NODE_HEIGHT, rx: 5 }),
    createSvgElement("text", { x: x + PADDING, y }, escapeInvisible(name)),
  );
}

/** `entryLinks` maps the name of each entry point to the link to its row. */
function renderCallGraph(calls, entryLinks) {
  const nodes = buildGraph(calls);
  const { width, height } = positionNodes(assignColumns(nodes));
  const viewBox = `0 0 ${width} ${height}`;
  const graph = createSvgElement("svg", { class: "call-graph", "aria-label": "Calls", viewBox });
  // A wide graph shrinks as long as it stays legible, and then scrolls.
  Object.assign(graph.style, { maxWidth: `${width}px`, minWidth: `${MIN_SCALE * width}px` });
  for (const node of nodes) {
    node.element = renderNode(node, node.isExternal ? undefined : entryLinks.get(node.name));
    node.related = [node.element];
  }
  for (const source of nodes) {
    for (const target of source.callees) {
      const edge = graph.appendChild(renderEdge(source, target));
      source.related.push(edge, target.element);
      target.related.push(edge, source.element);
    }
  }
  const events = { pointerenter: true, focus: true, pointerleave: false, blur: false };
  for (const { element, related } of nodes) {
    graph.append(element);
    for (const [name, isActive] of Object.entries(events)) {
      element.addEventListener(name, () => {
        for (const item of related) item.classList.toggle("active", isActive);
      });
    }
  }
  return graph;
}
