// Builds a patch for `git apply`. Byte sequences are strings with one character per byte.

const CONTEXT_LINES = 3;

/** The patch from the files with `oldSnapshot` applied to those with `newSnapshot` applied. */
function buildPatch(proposals, oldSnapshot, newSnapshot) {
  const oldInsertions = groupInsertionsByFile(proposals, oldSnapshot);
  const newInsertions = groupInsertionsByFile(proposals, newSnapshot);
  const filePatches = [...new Set([...newInsertions.keys(), ...oldInsertions.keys()])]
    .map((file) => buildFilePatch(file, oldInsertions.get(file), newInsertions.get(file)))
    .filter(Boolean);
  const content = filePatches.join("");
  const bytes = new Uint8Array(content.length).map((_, index) => content.charCodeAt(index));
  return { bytes, name: createPatchName(bytes), fileCount: filePatches.length };
}

/**
 * A browser renames a download whose name is taken. With a hash (FNV-1a) in the name, the file
 * that has the name then has the same content, so the command that the page shows is still right.
 */
function createPatchName(bytes) {
  const hash = bytes.reduce((value, byte) => Math.imul(value ^ byte, 0x01000193), 0x811c9dc5);
  return `comments-${(hash >>> 0).toString(16).padStart(8, "0")}.patch`;
}

/** A Map from each file to its insertions: [row, column, bytes, number of bytes to remove]. */
function groupInsertionsByFile(proposals, snapshot) {
  const insertionsByFile = new Map();
  for (const [id, text] of snapshot) {
    const proposal = proposals[id];
    const insertions = structuredClone(proposal.insertions);
    if (text) insertions[proposal.layout.insertion][2] = encodeEdit(proposal, text);
    if (!insertionsByFile.has(proposal.file)) insertionsByFile.set(proposal.file, []);
    insertionsByFile.get(proposal.file).push(...insertions);
  }
  return insertionsByFile;
}

function buildFilePatch(file, oldInsertions = [], newInsertions = []) {
  const oldRows = applyInsertions(file, oldInsertions);
  const newRows = applyInsertions(file, newInsertions);
  const getLines = (rows, row) =>
    (rows.get(row) ?? file.bytes[row]).match(/[^\n]*\n|[^\n]+/g) ?? [];
  const rows = [...new Set([...oldRows.keys(), ...newRows.keys()])].sort((a, b) => a - b);
  const changedRows = rows.filter((row) => oldRows.get(row) !== newRows.get(row));
  let patch = "";
  let [oldShift, newShift, rowIndex] = [0, 0, 0];
  for (const [start, end] of findHunks(file, changedRows)) {
    for (; rows[rowIndex] < start; rowIndex++) {
      oldShift += getLines(oldRows, rows[rowIndex]).length - 1;
      newShift += getLines(newRows, rows[rowIndex]).length - 1;
    }
    const body = [];
    for (let row = start; row < end; row++) {
      body.push(...diffLines(getLines(oldRows, row), getLines(newRows, row)));
    }
    const oldCount = body.filter((line) => line[0] !== "+").length;
    const newCount = body.filter((line) => line[0] !== "-").length;
    patch += `@@ -${start + 1 + oldShift},${oldCount} +${start + 1 + newShift},${newCount} @@\n`;
    for (const line of body) {
      patch += line.endsWith("\n") ? line : `${line}\n\\ No newline at end of file\n`;
    }
  }
  return patch && file.header + patch;
}

/** The diff of one row. Insertions precede its original text, so the common suffix is context. */
function diffLines(oldLines, newLines) {
  const context = [];
  while (oldLines.length && oldLines.at(-1) === newLines.at(-1)) {
    oldLines.pop();
    context.unshift(` ${newLines.pop()}`);
  }
  return [...oldLines.map((line) => `-${line}`), ...newLines.map((line) => `+${line}`), ...context];
}

/** A Map from each row that has an insertion to its new bytes. */
function applyInsertions(file, insertions) {
  const rows = new Map();
  const sorted = insertions.toSorted((a, b) => a[0] - b[0] || a[1] - b[1] || a.length - b.length);
  for (const [row, column, bytes, removedCount = 0] of sorted) {
    const content = rows.get(row) ?? file.bytes[row];
    const offset = column + content.length - file.bytes[row].length;
    rows.set(row, content.slice(0, offset) + bytes + content.slice(offset + removedCount));
  }
  // A row that has lost its line feed joins the next one.
  for (const row of [...rows.keys()]) {
    const content = rows.get(row);
    const end = content.lastIndexOf("\n") + 1;
    if (end < content.length && row + 1 in file.bytes) {
      rows.set(row, content.slice(0, end));
      rows.set(row + 1, content.slice(end) + (rows.get(row + 1) ?? file.bytes[row + 1]));
    }
  }
  return rows;
}

function findHunks(file, rows) {
  const ranges = [];
  for (const row of rows) {
    const start = Math.max(row - CONTEXT_LINES, 0);
    let end = row + 1;
    while (end < row + CONTEXT_LINES && end in file.bytes) end++;
    if (ranges.length && start <= ranges.at(-1)[1]) ranges.at(-1)[1] = end;
    else ranges.push([start, end]);
  }
  return ranges;
}
