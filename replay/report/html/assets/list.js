// A list that draws only the rows in sight, so that its length costs nothing.

const ROW_HEIGHT = 28;
const SPARE_ROWS = 10;

class VirtualList {
  rows = [];
  selected = -1;

  constructor(frame, onClick) {
    this.frame = frame;
    this.sheet = frame.appendChild(element("div"));
    frame.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(frame);
    frame.addEventListener("click", (event) => {
      const row = event.target.closest(".row");
      if (row) onClick(Number(row.dataset.position));
    });
  }

  get rowsInSight() {
    return Math.floor(this.frame.clientHeight / ROW_HEIGHT);
  }

  show(rows, render) {
    Object.assign(this, { rows, render });
    this.sheet.style.height = `${rows.length * ROW_HEIGHT}px`;
  }

  select(position) {
    this.selected = position;
    const top = position * ROW_HEIGHT;
    const least = top + ROW_HEIGHT - this.frame.clientHeight;
    this.frame.scrollTop = Math.min(Math.max(this.frame.scrollTop, least), top);
    this.frame.setAttribute("aria-activedescendant", `row-${position}`);
    this.draw();
  }

  draw() {
    const first = Math.max(Math.floor(this.frame.scrollTop / ROW_HEIGHT) - SPARE_ROWS, 0);
    const inSight = this.rows.slice(first, first + this.rowsInSight + 2 * SPARE_ROWS);
    this.sheet.replaceChildren(...inSight.map((row, n) => this.drawRow(row, first + n)));
  }

  drawRow(row, position) {
    const node = element("div.row", this.render(row));
    Object.assign(node, { id: `row-${position}`, role: "option" });
    node.ariaSelected = position === this.selected;
    Object.assign(node.style, { top: `${position * ROW_HEIGHT}px`, height: `${ROW_HEIGHT}px` });
    node.dataset.position = position;
    return node;
  }
}
