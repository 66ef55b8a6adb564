// Local storage. All review pages share one record:
//   { format, decisions: { siteKey: { state, text, textKey } }, patches: [{ runId, name, ... }] }

const STORAGE_KEY = "glossator-review";
const STORAGE_FORMAT = 2;
/** Limits that keep the record within the browser's quota. The oldest entries are removed first. */
const MAX_OTHER_DECISIONS = 20_000;
const MAX_PATCHES = 20;

class Store {
  #siteKeys;
  record = { format: STORAGE_FORMAT, decisions: {}, patches: [] };
  /** False while `record` has changes that are not in local storage. */
  isPersistent = true;

  constructor(runId, proposals) {
    this.#siteKeys = new Set(proposals.map((proposal) => proposal.siteKey));
    this.reload();
    this.#migrateFormat1(runId, proposals);
  }

  /** Reads changes made by other tabs, unless that would discard unsaved changes of this one. */
  reload() {
    if (!this.isPersistent) return;
    try {
      this.record = this.#readRecord() ?? this.record;
    } catch {
      this.isPersistent = false;
    }
  }

  /** Stores [siteKey, decision] pairs. */
  putDecisions(entries) {
    this.#update(({ decisions }) => {
      for (const [siteKey, decision] of entries) {
        delete decisions[siteKey]; // Moves the key to the end of the insertion order.
        decisions[siteKey] = decision;
      }
      const otherKeys = Object.keys(decisions).filter((key) => !this.#siteKeys.has(key));
      for (const key of otherKeys.slice(0, -MAX_OTHER_DECISIONS)) delete decisions[key];
    });
  }

  putPatch(patch) {
    this.#update((record) => {
      const others = record.patches.filter(
        (old) => old.name !== patch.name || old.runId !== patch.runId,
      );
      record.patches = [...others, patch].slice(-MAX_PATCHES);
    });
  }

  #readRecord() {
    const record = JSON.parse(localStorage.getItem(STORAGE_KEY));
    if (record && !(record.format === STORAGE_FORMAT && record.decisions && record.patches)) {
      throw new TypeError(`expected storage format ${STORAGE_FORMAT}, got ${record.format}`);
    }
    return record;
  }

  #update(mutateRecord) {
    this.reload();
    mutateRecord(this.record);
    try {
      this.#readRecord(); // Throws for a record in another format, which must not be overwritten.
      localStorage.setItem(STORAGE_KEY, JSON.stringify(this.record));
      this.isPersistent = true;
    } catch {
      this.isPersistent = false;
    }
  }

  /** Format 1 is a list of [proposal index, decision] for one page. It is read and left as is. */
  #migrateFormat1(runId, proposals) {
    try {
      const entries = JSON.parse(localStorage.getItem(`${STORAGE_KEY}-${runId}`) ?? "[]")
        .map(([index, decision]) => [proposals[index], decision])
        .filter(([{ siteKey }]) => !this.record.decisions[siteKey])
        .map(([{ siteKey, textKey }, decision]) => [siteKey, { ...decision, textKey }]);
      if (entries.length) this.putDecisions(entries);
    } catch {
      this.isPersistent = false;
    }
  }
}
