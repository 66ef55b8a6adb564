// The decision on each proposal: { state, text, error }. `text` is present after an edit, and
// `error` if that edit cannot be written.

const UNDECIDED = { state: "undecided" };

class Decisions {
  #store;
  #proposals;
  #decisions;
  #history = [];

  constructor(store, proposals) {
    this.#store = store;
    this.#proposals = proposals;
    this.readStore();
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  getDecision(proposal) {
    return this.#decisions[proposal.id];
  }

  /** Sets `fields` on the decisions of `proposals`, as one undo step. */
  update(proposals, fields) {
    if (!proposals.length) return;
    const step = proposals.map((proposal) => [proposal, this.getDecision(proposal)]);
    this.#history.push(step);
    this.#writeStore(step.map(([proposal, decision]) => [proposal, { ...decision, ...fields }]));
  }

  /** Reverts the last step, and returns its proposals. */
  undo() {
    const step = this.#history.pop() ?? [];
    if (step.length) this.#writeStore(step);
    return step.map(([proposal]) => proposal);
  }

  /** The accepted proposals, as [proposal id] or [proposal id, edited text]. */
  createSnapshot() {
    return this.#decisions.flatMap(({ state, text }, id) => {
      if (state !== "accepted") return [];
      return [text ? [id, text] : [id]];
    });
  }

  readStore() {
    const { decisions } = this.#store.record;
    this.#decisions = this.#proposals.map((proposal) =>
      restoreDecision(proposal, decisions[proposal.siteKey]),
    );
  }

  #writeStore(changes) {
    this.#store.putDecisions(
      changes.map(([{ siteKey, textKey }, { state, text }]) => [siteKey, { state, text, textKey }]),
    );
    this.readStore();
  }
}

/** An edit applies while the code is unchanged; any other decision also needs the same text. */
function restoreDecision(proposal, stored) {
  if (!["accepted", "rejected", "undecided"].includes(stored?.state)) return UNDECIDED;
  const { state, text, textKey } = stored;
  if (typeof text !== "string" || !proposal.layout) {
    return textKey === proposal.textKey ? { state } : UNDECIDED;
  }
  // Other local pages can write to the storage, so a stored edit is validated like a typed one.
  const edit = validateEdit(proposal, text);
  return { state: edit.error && state === "accepted" ? "undecided" : state, ...edit };
}
