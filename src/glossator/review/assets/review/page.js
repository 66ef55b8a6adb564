// The review page's state, rendering and event handlers.

const STATE_ICONS = { undecided: "", accepted: "\u2713", rejected: "\u2715" };
/** The comparator of each order. Sorting is stable, so ties stay in source order. */
const ORDERS = {
  informative: (a, b) => Boolean(b.informative) - Boolean(a.informative),
  source: () => 0,
  mostConfident: (a, b) => b.confidence - a.confidence,
  leastConfident: (a, b) => a.confidence - b.confidence,
};

const [run] = readDataBlocks("run");
const indexes = readDataBlocks("index");
const proposals = readDataBlocks("file").flatMap((file, fileIndex) => {
  const { keys, types } = indexes[fileIndex];
  const { encodingTables, entityNames } = run;
  Object.assign(file, { encodingTable: encodingTables[file.encoding], entityNames, types });
  return file.proposals.map((proposal, index) => ({ ...proposal, ...keys[index], file }));
});
proposals.forEach((proposal, id) => (proposal.id = id));

const EMPTY_MESSAGE = run.hasFixes
  ? "No finding has a fix that is certain."
  : "No comments were proposed. A lower --min-confidence proposes more.";

const store = new Store(run.id, proposals);
const decisions = new Decisions(store, proposals);
const list = new VirtualList(ui.list, renderRow, (proposal) => isEditing || renderPage(proposal));
let visibleProposals = [];
let current;
let isEditing = false;

const getState = (proposal) => decisions.getDecision(proposal).state;
const getText = (proposal) =>
  decisions.getDecision(proposal).text ??
  (proposal.layout ? getEditableText(proposal) : proposal.text);
const getKind = ({ kind, layout, action }) =>
  action ?? (layout || kind === "fix" ? kind : "completion");
// Rounded down, so that the filter keeps exactly the proposals that show its number or more.
const getConfidencePercent = (proposal) => Math.floor(proposal.confidence * 100 + 1e-9);
// An LLM's text has no confidence. The filter and the order treat its null as 0.
const formatConfidence = (proposal) =>
  proposal.confidence === null ? "LLM" : `${getConfidencePercent(proposal)}%`;

/** A lower-case word that ends in .java must match whole path segments; any other, a substring. */
function matchesWord(proposal, word) {
  const path = proposal.file.name.toLowerCase();
  const [, suffix, line] = word.match(/^(?:\.?\/)?(.+\.java)(?::(\d+))?$/) ?? [];
  if (!suffix) return `${path} ${proposal.name} ${getText(proposal)}`.toLowerCase().includes(word);
  const endsWithSuffix = ["/", " "].some((separator) => `/${path}`.endsWith(separator + suffix));
  return endsWithSuffix && (!line || Number(line) === proposal.line);
}

function filterProposals() {
  const words = ui.search.value.toLowerCase().match(/\S+/g) ?? [];
  const [kind, state, minPercent] = [ui.kind.value, ui.state.value, ui.minConfidence.valueAsNumber];
  const hasWords = (proposal) => words.every((word) => matchesWord(proposal, word));
  return proposals
    .filter(
      (proposal) =>
        getConfidencePercent(proposal) >= minPercent && (!kind || getKind(proposal) === kind),
    )
    .filter((proposal) => (!state || getState(proposal) === state) && hasWords(proposal))
    .filter((proposal) => proposal.informative || !ui.informativeOnly.checked)
    .sort(ORDERS[ui.order.value]);
}

/** Renders everything, and selects the first of `preferred` that matches the filters. */
function renderPage(...preferred) {
  visibleProposals = filterProposals();
  current =
    [...preferred, current].find((proposal) => visibleProposals.includes(proposal)) ??
    visibleProposals[0];
  renderTotals();
  renderCurrent();
  list.setItems(visibleProposals, visibleProposals.indexOf(current));
}

function renderRow(proposal) {
  const state = getState(proposal);
  const location = escapeInvisible(`${proposal.file.name.split("/").at(-1)}:${proposal.line}`);
  const row = createElement(
    "div",
    `row ${state}`,
    createElement("span", "state-icon", STATE_ICONS[state]),
    createElement("span", "name", escapeInvisible(proposal.name)),
    createElement("span", "percent", formatConfidence(proposal)),
    createElement("span", "location", `${getKind(proposal)} \u00b7 ${location}`),
  );
  row.classList.toggle("informative", Boolean(proposal.informative));
  row.firstChild.setAttribute("aria-hidden", "true");
  row.setAttribute("aria-description", `${state}. ${getText(proposal).replace(/[/*]+/g, " ")}`);
  return row;
}

function renderTotals() {
  const totals = { accepted: 0, rejected: 0, undecided: 0 };
  for (const proposal of proposals) totals[getState(proposal)]++;
  for (const [state, total] of Object.entries(totals)) {
    ui[state].textContent = total.toLocaleString("en");
    ui[`${state}Share`].style.flexGrow = total;
  }
  ui.visibleCount.textContent = `${visibleProposals.length.toLocaleString("en")} shown`;
  ui.minConfidenceValue.textContent = `${ui.minConfidence.value}%`;
  ui.storageWarning.hidden = store.isPersistent;
  ui.undo.setAttribute("aria-disabled", !decisions.canUndo);
}

function renderCurrent() {
  ui.proposal.hidden = !current;
  ui.emptyMessage.hidden = Boolean(current);
  ui.emptyMessage.textContent = proposals.length
    ? "No proposal matches these filters."
    : EMPTY_MESSAGE;
  for (const part of [ui.filters, ui.sidebar, ui.actions, ui.undo, ui.save]) part.inert = isEditing;
  if (!current) return;
  const { state, text, error } = decisions.getDecision(current);
  ui.name.textContent = escapeInvisible(current.name);
  ui.location.textContent = escapeInvisible(`${current.file.name}:${current.line}`);
  ui.kindBadge.textContent = getKind(current);
  ui.informativeBadge.hidden = !current.informative;
  ui.stateBadge.textContent = text ? `${state}, edited` : state;
  ui.stateBadge.className = `badge ${state}`;
  ui.meter.hidden = current.confidence === null;
  ui.meter.value = current.confidence;
  ui.confidence.textContent = formatConfidence(current);
  ui.edit.disabled = !current.layout;
  ui.reset.setAttribute("aria-disabled", state === "undecided");
  ui.invalidEdit.hidden = !error || isEditing;
  ui.invalidEdit.textContent = error
    ? `This stored edit cannot be written. ${escapeInvisible(error)}`
    : "";
  ui.view.className = state;
  ui.editor.hidden = !isEditing;
  ui.view.replaceChildren(...renderProposal(current, getText(current), isEditing && ui.editor));
  ui.view.scrollTop = 0;
  const addedLines = [...ui.view.querySelectorAll(".added")];
  // The last call wins if the comment and the line below it do not both fit.
  for (const line of [addedLines.at(-1)?.nextElementSibling, addedLines[0]]) {
    line?.scrollIntoView({ block: "nearest" });
  }
}

function showStatus(message) {
  ui.status.textContent = message;
}

function moveSelection(offset) {
  const index = visibleProposals.indexOf(current) + offset;
  renderPage(visibleProposals[Math.min(Math.max(index, 0), visibleProposals.length - 1)]);
}

function decideCurrent(state, fields = {}, notes = []) {
  if (!current) return;
  const index = visibleProposals.indexOf(current);
  decisions.update([current], { state, ...fields });
  showStatus([`${escapeInvisible(current.name)}: ${state}.`, ...notes].join(" "));
  const neighbors = [visibleProposals[index + 1], current, visibleProposals[index - 1]];
  renderPage(...(state === "undecided" ? [current, ...neighbors] : neighbors));
}

function acceptCurrent() {
  if (current && decisions.getDecision(current).error) startEdit();
  else decideCurrent("accepted");
}

function resetCurrent() {
  if (current && getState(current) !== "undecided") decideCurrent("undecided");
}

function decideVisible(state) {
  const selected = visibleProposals
    .filter((proposal) => getState(proposal) === "undecided")
    .filter((proposal) => state !== "accepted" || !decisions.getDecision(proposal).error);
  decisions.update(selected, { state });
  showStatus(`${formatCount(selected.length, "proposal")} ${state}.`);
  renderPage();
}

function undoDecision() {
  const undone = decisions.undo();
  if (!undone.length) return showStatus("Nothing to undo.");
  renderPage(undone[0]);
  const subject =
    undone.length > 1 ? formatCount(undone.length, "proposal") : escapeInvisible(undone[0].name);
  const note = visibleProposals.includes(undone[0]) ? "" : " The filters hide the result.";
  showStatus(`Undid the decision on ${subject}.${note}`);
}

function startEdit() {
  if (!current) return;
  if (!current.layout)
    return showStatus(`A ${getKind(current)} can be accepted or rejected, but not edited.`);
  isEditing = true;
  ui.text.value = getText(current);
  renderPage();
  handleTextInput();
  showEditError(decisions.getDecision(current).error);
  ui.text.focus();
  const caret = ui.text.value.search(/[^\s/*]/);
  ui.text.setSelectionRange(caret, caret);
}

function handleTextInput() {
  ui.text.rows = ui.text.value.split("\n").length + 1;
  showEditError();
}

function showEditError(error) {
  ui.editError.textContent = escapeInvisible(error ?? "");
  ui.text.setAttribute("aria-invalid", Boolean(error));
  ui.editor.scrollIntoView({ block: "nearest" });
  if (error) ui.editError.scrollIntoView({ block: "nearest" });
}

function restoreProposedText() {
  ui.text.value = getEditableText(current);
  handleTextInput();
  ui.text.focus();
}

function finishEdit() {
  const input = trimLines(ui.text.value);
  const isUnchanged = input === getEditableText(current);
  const { text, error, missingTags = [] } = isUnchanged ? {} : validateEdit(current, input);
  if (error) {
    ui.text.focus();
    return showEditError(error);
  }
  const notes = [];
  if (text && text !== input) notes.push("Escaped text that javadoc would read as markup.");
  if (missingTags.length) notes.push(`The edit omits ${escapeInvisible(missingTags.join(", "))}.`);
  isEditing = false;
  decideCurrent("accepted", { text }, notes);
  ui.list.focus();
}

function cancelEdit() {
  isEditing = false;
  renderPage();
  ui.list.focus();
}

/** The page cannot read the files, so it asks which earlier patch, if any, they contain. */
function startSave() {
  const patches = store.record.patches.filter(({ runId }) => runId === run.id).reverse();
  const { name } = buildPatch(proposals, [], decisions.createSnapshot());
  if (patches.every((patch) => patch.name === name)) return savePatch();
  const buttons = [...patches, undefined].map((patch) => {
    const time = patch && new Date(patch.time).toLocaleString();
    const label = patch ? `${patch.name}, saved ${time}` : "None: the files are unchanged";
    const button = createElement("button", "", label);
    button.addEventListener("click", () => {
      ui.saveDialog.close();
      savePatch(patch);
    });
    return button;
  });
  ui.patchChoices.replaceChildren(...buttons);
  ui.saveDialog.showModal();
}

function savePatch(appliedPatch) {
  const snapshot = decisions.createSnapshot();
  const { bytes, name, fileCount } = buildPatch(proposals, appliedPatch?.snapshot ?? [], snapshot);
  if (!fileCount) {
    const cause = appliedPatch ? `has changed since ${appliedPatch.name}` : "is accepted yet";
    return showStatus(`Nothing ${cause}, so there is no patch to save.`);
  }
  downloadFile(name, bytes, "text/x-patch");
  store.putPatch({ runId: run.id, name, time: Date.now(), snapshot });
  renderTotals();
  showStatus(`Saved a patch for ${formatCount(fileCount, "file")}. Next: git apply ${name}`);
}

/** Each command is [button id, shortcut key, handler]. */
const COMMANDS = [
  ["accept", "a", acceptCurrent],
  ["reject", "r", () => decideCurrent("rejected")],
  ["reset", "x", resetCurrent],
  ["edit", "e", startEdit],
  ["undo", "u", undoDecision],
  ["acceptVisible", "A", () => decideVisible("accepted")],
  ["rejectVisible", "R", () => decideVisible("rejected")],
  ["save", "s", startSave],
];
const SHORTCUTS = {
  ...Object.fromEntries(COMMANDS.map(([, key, action]) => [key, action])),
  j: () => moveSelection(1),
  k: () => moveSelection(-1),
  "/": () => ui.search.select(),
};
const LIST_KEYS = {
  ArrowDown: () => moveSelection(1),
  ArrowUp: () => moveSelection(-1),
  PageDown: () => moveSelection(list.pageSize),
  PageUp: () => moveSelection(-list.pageSize),
  Home: () => moveSelection(-Infinity),
  End: () => moveSelection(Infinity),
};

function findKeyAction({ key, target, shiftKey, ctrlKey, metaKey, altKey, isComposing }) {
  if (isComposing || altKey || ui.saveDialog.open) return null;
  if (isEditing) {
    if (key === "Enter" && (ctrlKey || metaKey)) return finishEdit;
    return key === "Escape" ? cancelEdit : null;
  }
  if (ctrlKey || metaKey) return null;
  if (target === ui.search) return ["Enter", "Escape"].includes(key) ? () => ui.list.focus() : null;
  // In a drop-down, letters select an option.
  if (target.closest("select")) return key === "Escape" ? () => ui.list.focus() : null;
  if (key in LIST_KEYS) return [ui.list, document.body].includes(target) ? LIST_KEYS[key] : null;
  // The case comes from `shiftKey`, so that Caps Lock cannot turn "accept" into "accept all".
  return ui.shortcutsEnabled.checked
    ? SHORTCUTS[shiftKey ? key.toUpperCase() : key.toLowerCase()]
    : null;
}

document.addEventListener("keydown", (event) => {
  const action = findKeyAction(event);
  // A key that is held down repeats navigation, but no command and no button.
  const isRepeatedCommand = event.repeat && COMMANDS.some((command) => command[2] === action);
  const isRepeatedButton = event.repeat && event.key === "Enter" && event.target.closest("button");
  if (action || isRepeatedButton) event.preventDefault();
  if (!isRepeatedCommand) action?.();
});
// The second click of a double click would decide the next proposal, which nobody has read.
document.addEventListener(
  "click",
  (event) => {
    if (event.detail > 1 && event.target.closest("button")) event.stopPropagation();
  },
  { capture: true },
);
for (const [id, , action] of COMMANDS) ui[id].addEventListener("click", action);
ui.acceptEdit.addEventListener("click", finishEdit);
ui.cancelEdit.addEventListener("click", cancelEdit);
ui.restore.addEventListener("click", restoreProposedText);
ui.cancelSave.addEventListener("click", () => ui.saveDialog.close());
ui.toggleFilters.addEventListener("click", () => {
  ui.toggleFilters.setAttribute("aria-expanded", ui.filters.classList.toggle("expanded"));
});
ui.text.addEventListener("input", handleTextInput);
ui.filters.addEventListener("input", ({ target }) => {
  if (target === ui.order) current = undefined;
  renderPage();
});
// A review page in another tab has changed the storage.
window.addEventListener("storage", () => {
  store.reload();
  decisions.readStore();
  if (!isEditing) renderPage();
});
window.addEventListener("beforeunload", (event) => {
  if (isEditing || !store.isPersistent) event.preventDefault();
});

showPage();
document.body.classList.toggle("fixes", Boolean(run.hasFixes));
renderPage(filterProposals().find((proposal) => getState(proposal) === "undecided"));
ui.list.focus();
