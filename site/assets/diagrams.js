/* global document, window, location, history, d3, ResizeObserver */

/** Below this scale, names in a diagram cannot be read. */
const LEGIBLE = 0.75;
const ARROW_KEYS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** A diagram that can be moved and zoomed. Its view is kept with the page's entry in the browser's history. */
class Diagram {
  constructor(figure, number) {
    this.figure = figure;
    this.number = number;
    this.canvas = figure.querySelector(".canvas");
    this.svg = this.canvas.querySelector("svg");
    this.width = Number(this.svg.getAttribute("width"));
    this.height = Number(this.svg.getAttribute("height"));
    this.selection = d3.select(this.canvas);
    this.canvas.style.setProperty("--height", `${this.height}px`);
    this.canvas.classList.add("movable");
    // A column's lineage has no size until it is shown.
    new ResizeObserver(() => this.start()).observe(this.canvas);
  }

  start() {
    if (this.zoom || this.canvas.clientWidth === 0) return;
    const view = this.svg.querySelector(".view");
    this.zoom = d3
      .zoom()
      .scaleExtent([Math.min(0.3, this.fittingScale()), 2.5])
      .clickDistance(4)
      // The wheel alone scrolls the page.
      .filter((event) => (event.type === "wheel" ? event.ctrlKey || event.metaKey : !event.button))
      .wheelDelta(({ deltaY }) => Math.max(-0.4, Math.min(0.4, -deltaY / 60)))
      .on("zoom", ({ transform }) => {
        view.setAttribute("transform", transform);
        this.canvas.classList.toggle("cropped", transform.k > this.fittingScale() * 1.05);
      });
    this.selection.call(this.zoom).on("dblclick.zoom", null);
    this.addControls();
    this.fadeOthersOnPointing();

    const kept = history.state?.[this.number];
    const shown = this.markShown();
    if (kept) this.moveTo(kept);
    else if (shown) this.show(shown);
    // Seeing all of it is worth smaller names, and a phone is held closer.
    else if (this.fittingScale() > LEGIBLE * (window.innerWidth < 500 ? 0.7 : 0.85)) this.fit();
    else this.centre(this.opening(), LEGIBLE);
    this.zoom.on("end", () => this.remember());
  }

  /** The first of all stacks has the most lines. */
  opening() {
    return [".current", ".failed", ".start", ".shape"].map((kind) => this.svg.querySelector(kind)).find(Boolean);
  }

  remember() {
    if (!this.zoom) return;
    const { x, y, k } = d3.zoomTransform(this.canvas);
    history.replaceState({ ...history.state, [this.number]: { x, y, k } }, "");
  }

  fittingScale() {
    return Math.min(1, this.canvas.clientWidth / this.width, this.canvas.clientHeight / this.height);
  }

  moveTo({ x, y, k }) {
    this.selection.call(this.zoom.transform, d3.zoomIdentity.translate(x, y).scale(k));
  }

  fit() {
    this.lookAt(0, 0, this.fittingScale());
  }

  /** Puts a point as near the middle as it gets without showing what lies beyond the diagram's edges. */
  lookAt(x, y, k) {
    const offset = (point, whole, room) =>
      whole * k <= room ? (room - whole * k) / 2 : Math.min(0, Math.max(room - whole * k, room / 2 - point * k));
    const { clientWidth, clientHeight } = this.canvas;
    this.moveTo({ x: offset(x, this.width, clientWidth), y: offset(y, this.height, clientHeight), k });
  }

  centre(shape, scale) {
    if (!shape) return this.fit();
    const [box, frame] = [shape.getBoundingClientRect(), this.canvas.getBoundingClientRect()];
    const middle = [box.x + box.width / 2 - frame.x, box.y + box.height / 2 - frame.y];
    this.lookAt(...d3.zoomTransform(this.canvas).invert(middle), scale);
  }

  /** Marks the shape that the address names, and gives it. */
  markShown() {
    const shapes = [...this.svg.querySelectorAll(".shape")];
    return shapes.filter((shape) => shape.classList.toggle("shown", location.hash === `#show=${shape.dataset.key}`))[0];
  }

  show(shape) {
    this.centre(shape, 1);
    this.figure.scrollIntoView({ block: "nearest" });
  }

  followAddress() {
    const shape = this.zoom && this.markShown();
    if (shape) this.show(shape);
  }

  addControls() {
    const scaleBy = (factor) => this.selection.call(this.zoom.scaleBy, factor);
    const buttons = d3.select(this.figure).select("figcaption").append("span").attr("class", "zoom");
    const button = (text, label, act) => buttons.append("button").text(text).attr("aria-label", label).on("click", act);
    button("−", "Zoom out", () => scaleBy(1 / 1.3));
    button("+", "Zoom in", () => scaleBy(1.3));
    button("Fit", "Fit", () => this.fit());

    // At the limits of its zoom d3 lets the wheel go, and the browser would zoom the whole page.
    this.canvas.addEventListener("wheel", (event) => (event.ctrlKey || event.metaKey) && event.preventDefault());
    this.canvas.addEventListener("keydown", (event) => {
      if (!ARROW_KEYS[event.key] || event.altKey || event.metaKey) return;
      event.preventDefault();
      const { k } = d3.zoomTransform(this.canvas);
      this.selection.call(this.zoom.translateBy, ...ARROW_KEYS[event.key].map((way) => (way * 80) / k));
    });
    this.canvas.addEventListener("keyup", ({ key, target }) => {
      if (key === "Tab" && target !== this.canvas) this.centre(target, d3.zoomTransform(this.canvas).k);
    });
  }

  fadeOthersOnPointing() {
    const { svg } = this;
    svg.addEventListener("pointerover", ({ target }) => {
      const pointed = target.closest(".stack")?.dataset.stack;
      const near = new Set([pointed]);
      for (const line of svg.querySelectorAll(".line")) {
        const ends = line.dataset.ends.split(" ");
        if (line.classList.toggle("near", ends.includes(pointed))) for (const end of ends) near.add(end);
      }
      for (const stack of svg.querySelectorAll(".stack")) stack.classList.toggle("near", near.has(stack.dataset.stack));
      svg.classList.toggle("pointing", pointed !== undefined);
    });
    svg.addEventListener("pointerleave", () => svg.classList.remove("pointing"));
  }
}

const diagrams = [...document.querySelectorAll(".diagram")].map((figure, number) => new Diagram(figure, number));
for (const diagram of diagrams) diagram.start();
window.addEventListener("hashchange", () => {
  for (const diagram of diagrams) diagram.followAddress();
});
document.addEventListener("click", ({ target }) => {
  const link = target.closest("a");
  if (!link) return;
  // A jump within the page starts a history entry that has no view yet.
  for (const diagram of diagrams) diagram.remember();
  // The address that is already open raises no event.
  if (link.href === location.href) for (const diagram of diagrams) diagram.followAddress();
});
