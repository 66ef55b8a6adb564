// A list box that renders only the rows in view, so its cost does not depend on the item count.

const OVERSCAN_ROWS = 8;

class VirtualList {
  #box;
  #renderRow;
  #items = [];
  #selectedIndex = -1;

  constructor(box, renderRow, onSelect) {
    this.#box = box;
    this.#renderRow = renderRow;
    box.addEventListener("scroll", () => this.#render());
    new ResizeObserver(() => this.#render()).observe(box);
    // Not `click`: a row may be rendered again between `mousedown` and `mouseup`.
    box.addEventListener("mousedown", ({ target }) => {
      const row = target.closest("[role=option]");
      if (!row) return;
      // Deferred until `mousedown` has moved the focus here, which fails if the row was removed.
      const item = this.#items[row.getAttribute("aria-posinset") - 1];
      setTimeout(() => onSelect(item));
    });
  }

  /** The number of rows that fit in view. */
  get pageSize() {
    return Math.max(Math.floor(this.#box.clientHeight / this.#rowHeight), 1);
  }

  get #rowHeight() {
    return parseFloat(getComputedStyle(this.#box).lineHeight);
  }

  setItems(items, selectedIndex) {
    const [box, height] = [this.#box, this.#rowHeight];
    this.#items = items;
    this.#selectedIndex = selectedIndex;
    box.firstElementChild.style.height = `${items.length * height}px`;
    const top = selectedIndex * height;
    box.scrollTop = Math.min(top, Math.max(box.scrollTop, top + height - box.clientHeight));
    this.#render();
  }

  #render() {
    const [box, height] = [this.#box, this.#rowHeight];
    const firstIndex = Math.max(Math.floor(box.scrollTop / height) - OVERSCAN_ROWS, 0);
    const rows = this.#items
      .slice(firstIndex, firstIndex + this.pageSize + 2 * OVERSCAN_ROWS)
      .map((item, index) => {
        const row = this.#renderRow(item);
        row.id = `row-${item.id}`;
        row.style.top = `${(firstIndex + index) * height}px`;
        row.setAttribute("role", "option");
        row.setAttribute("aria-posinset", firstIndex + index + 1);
        row.setAttribute("aria-setsize", this.#items.length);
        row.setAttribute("aria-selected", firstIndex + index === this.#selectedIndex);
        return row;
      });
    box.firstElementChild.replaceChildren(...rows);
    const active = rows[this.#selectedIndex - firstIndex];
    if (active) box.setAttribute("aria-activedescendant", active.id);
    else box.removeAttribute("aria-activedescendant");
  }
}
