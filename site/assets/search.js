/* global document, window, MiniSearch */

const MOST_RESULTS = 40;

const plain = (name) => name.trim().replaceAll('"', "").toLowerCase();

/** Each entry of the site's index, and then each of their columns. */
function searchDocuments() {
  const columns = window.searchIndex.flatMap((entry) =>
    entry.columns.map(([name, anchor, description, alsoIn]) => ({
      name,
      label: `${entry.name}.${name}`,
      what: "Column",
      style: entry.style,
      address: entry.address + anchor,
      paths: [entry.name, ...entry.paths, ...alsoIn].map((path) => `${path}.${name}`),
      description,
    })),
  );
  const entries = window.searchIndex.map((entry) => ({ ...entry, label: entry.name }));
  return [...entries, ...columns].map((each, id) => ({ ...each, id }));
}

/** Every ending of every word, so that `line` finds `ORDERLINE`. */
function endings(text) {
  const words = MiniSearch.getDefault("tokenize")(text);
  return words.flatMap((word) => Array.from(word.slice(1, 40), (_, index) => word.slice(index + 1))).join(" ");
}

function createSearch() {
  const documents = searchDocuments();
  const index = new MiniSearch({
    fields: ["name", "description", "place", "inside"],
    searchOptions: { combineWith: "AND", prefix: true, boost: { name: 8, description: 2, inside: 0.2 } },
  });
  index.addAll(
    documents.map(({ id, name, description = "", paths }) => ({
      id,
      name,
      description,
      place: paths.map((path) => path.replace(`.${name}`, "")).join(" "),
      inside: endings(`${name} ${description}`),
    })),
  );
  return (query) => {
    const wanted = plain(query);
    const isExact = ({ name, paths }) =>
      plain(name) === wanted || paths.some((path) => `.${plain(path)}`.endsWith(`.${wanted}`));
    // Otherwise a table's name would bring all its columns, and a schema's name everything.
    const filter = ({ id, match }) =>
      isExact(documents[id]) || Object.values(match).some((fields) => fields.some((field) => field !== "place"));
    const boostDocument = (id) => (documents[id].address.includes("#") ? 1 : 3);
    const found = index.search(query, { filter, boostDocument });
    const nearest =
      found.length > 0 ? found : index.search(query, { filter, boostDocument, fuzzy: 0.25, fields: ["name"] });
    const hits = nearest.map(({ id }) => documents[id]);
    const isNamed = ({ name }) => Number(plain(name) === wanted);
    const isPart = ({ address }) => Number(!address.includes("#"));
    const exact = hits.filter(isExact).sort((a, b) => isPart(b) - isPart(a) || isNamed(b) - isNamed(a) || a.id - b.id);
    return [...new Set([...exact, ...hits])];
  };
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function resultLink({ label, what, style, address, description }, place) {
  const href = document.documentElement.dataset.root + address;
  return element(
    "a",
    { href, id: `result-${place}`, role: "option", tabIndex: -1 },
    element("span", { className: `name ${style}` }, label),
    element("small", {}, description ? `${what} · ${description}` : what),
  );
}

/** The focus stays in the box while the arrow keys choose, so typing can go on. */
function setUpSearch() {
  const input = document.querySelector(".search input");
  const results = document.querySelector(".results");
  let search;
  let links = [];
  let chosen = 0;

  const choose = (place) => {
    chosen = Math.max(0, Math.min(links.length - 1, place));
    links.forEach((link, index) => (link.ariaSelected = String(index === chosen)));
    input.setAttribute("aria-activedescendant", links[chosen]?.id ?? "");
    links[chosen]?.scrollIntoView({ block: "nearest" });
  };
  const update = () => {
    results.hidden = input.value.trim() === "";
    input.ariaExpanded = String(!results.hidden);
    const hits = results.hidden ? [] : (search ??= createSearch())(input.value);
    links = hits.slice(0, MOST_RESULTS).map(resultLink);
    const rest = hits.length - links.length;
    const note = hits.length === 0 ? "Nothing matches." : rest > 0 && `${rest} more. Add a word to narrow the search.`;
    results.replaceChildren(...links, ...(note ? [element("p", {}, note)] : []));
    choose(0);
  };
  const close = () => {
    input.value = "";
    input.blur();
    input.ariaExpanded = "false";
    results.hidden = true;
    links = [];
  };
  const keys = {
    ArrowDown: () => choose(chosen + 1),
    ArrowUp: () => choose(chosen - 1),
    Enter: () => links[chosen]?.click(),
    Escape: close,
  };

  input.addEventListener("input", update);
  input.addEventListener("keydown", (event) => {
    if (!keys[event.key] || event.isComposing) return;
    event.preventDefault();
    keys[event.key]();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === input) return;
    event.preventDefault();
    input.focus();
    input.select();
  });
  document.addEventListener("click", ({ target }) => target !== input && close());
}

setUpSearch();
