/* global document, window, location */

const MOST_RESULTS = 40;
/** Below this scale, names in a diagram cannot be read. */
const LEGIBLE = 0.75;

function element(tag, className, text) {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

/** Tables come before columns, and a match in the name before one in the description. */
function search(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (...texts) => words.every((word) => texts.join(" ").toLowerCase().includes(word));
  const ranks = [[], [], [], []];
  for (const { name, kind, page, description = "", aliases, columns } of window.searchIndex) {
    if (matches(name, aliases, description)) ranks[matches(name) ? 0 : 1].push({ name, kind, page, description });
    for (const [column, anchor, about] of columns) {
      const hit = { name: `${name}.${column}`, kind, page: `${page}#${anchor}`, description: about };
      if (matches(hit.name, about) && !matches(name)) ranks[matches(column) ? 2 : 3].push(hit);
    }
  }
  ranks[0].sort((a, b) => a.name.length - b.name.length);
  return ranks.flat();
}

function setUpSearch() {
  const input = document.querySelector(".search input");
  const results = document.querySelector(".results");
  input.addEventListener("input", () => {
    results.hidden = input.value.trim() === "";
    const hits = results.hidden ? [] : search(input.value);
    const links = hits.slice(0, MOST_RESULTS).map(({ name, kind, page, description }) => {
      const link = Object.assign(element("a", "", ""), { href: document.documentElement.dataset.root + page });
      link.append(element("span", `name ${kind}`, name), element("small", "", description));
      return link;
    });
    const rest = hits.length - links.length;
    const note = hits.length === 0 ? "Nothing matches." : rest > 0 && `${rest} more. Add a word to narrow the search.`;
    results.replaceChildren(...links, ...(note ? [element("p", "", note)] : []));
  });
  document.addEventListener("keydown", (event) => {
    const stops = [input, ...results.querySelectorAll("a")];
    const at = stops.indexOf(document.activeElement);
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "/" && at < 0) input.focus();
    else if (step && at >= 0) stops[at + step]?.focus();
    else if (event.key === "Enter" && at === 0) stops[1]?.click();
    else if (event.key === "Escape") results.hidden = true;
    else return;
    event.preventDefault();
  });
  document.addEventListener("click", ({ target }) => (results.hidden = target !== input || input.value === ""));
}

function setUpZoom(figure, canvas, svg) {
  const { width, height } = svg.viewBox.baseVal;
  const tallest = parseFloat(window.getComputedStyle(canvas).maxHeight);
  const fit = () => Math.min(1.15, (canvas.clientWidth - 2) / width, (tallest - 2) / height);
  let scale = 1;
  const zoom = (wanted, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) => {
    const next = Math.min(2, Math.max(fit(), wanted));
    const [left, top] = [((canvas.scrollLeft + x) * next) / scale - x, ((canvas.scrollTop + y) * next) / scale - y];
    scale = next;
    Object.assign(svg.style, { width: `${width * scale}px`, height: `${height * scale}px` });
    canvas.scrollTo(left, top);
  };
  const factors = { in: 1.3, out: 1 / 1.3, fit: 0 };
  for (const button of figure.querySelectorAll("[data-zoom]")) {
    button.addEventListener("click", () => zoom(scale * factors[button.dataset.zoom]));
  }
  canvas.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const { left, top } = canvas.getBoundingClientRect();
    zoom(scale * Math.exp(-event.deltaY / 400), event.clientX - left, event.clientY - top);
  });

  // Seeing all of it is worth slightly smaller names.
  zoom(fit() > 0.85 * LEGIBLE ? 0 : LEGIBLE);
  const start = figure.querySelector(".current, .failed") ?? figure.querySelector(":scope:not(.directed) .stack");
  if (!start) return;
  const [shape, view] = [start.getBoundingClientRect(), canvas.getBoundingClientRect()];
  canvas.scrollBy(shape.x + shape.width / 2 - view.x - view.width / 2, shape.y - view.y - view.height / 2);
}

function setUpDiagram(figure) {
  const canvas = figure.querySelector(".canvas");
  const svg = canvas.querySelector("svg");
  setUpZoom(figure, canvas, svg);
  canvas.addEventListener("pointermove", ({ buttons, pointerType, movementX, movementY }) => {
    if (buttons === 1 && pointerType === "mouse") canvas.scrollBy(-movementX, -movementY);
  });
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

setUpSearch();
document.querySelectorAll(".diagram").forEach(setUpDiagram);
// Fitting the diagrams has moved whatever the address points at.
document.getElementById(location.hash.slice(1))?.scrollIntoView();
