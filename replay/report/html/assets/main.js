// Ties the views to the controls, the address and the keyboard.

let viewName = "timeline";
const currentView = () => views[viewName];
const list = new VirtualList(byId("list"), (position) => {
  pick(position);
  openSelected();
});

/** Draws the rows again, and keeps the selected one if it is still there. */
function refresh(wanted = list.rows[list.selected]) {
  filter.words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  filter.kind = byId("kind").value;
  filter.flagged = byId("flagged").checked;
  filter.noise = byId("noise").checked;
  filter.stop = stops[byId("moment").value];
  const { index, title } = filter.stop;
  byId("moment-name").value = index ? `After step ${index}` : title;
  list.show(currentView().rows(), currentView().row);
  byId("count").textContent = count(list.rows.length, "row");
  select(list.rows.indexOf(wanted));
}

function select(position) {
  list.select(Math.max(Math.min(position, list.rows.length - 1), 0));
  const row = list.rows[list.selected];
  const detail = row ? currentView().detail(row) : [element("p.muted", "Nothing to show.")];
  byId("detail").replaceChildren(...detail.filter(Boolean));
  byId("detail").scrollTop = 0;
}

/** A selection by the user, which the address follows. */
function pick(position) {
  select(position);
  const fragment = currentView().fragment?.(list.rows[list.selected]) || viewName;
  history.replaceState(null, "", `#${fragment}`);
}

function openSelected() {
  const row = list.rows[list.selected];
  if (!row || !currentView().open) return;
  currentView().open(row);
  refresh();
}

function showView(name, wanted) {
  viewName = name;
  for (const tab of byId("tabs").children) tab.ariaCurrent = tab.hash === `#${name}`;
  const kinds = views[name].kinds.map((kind) => new Option(kind));
  byId("kind").replaceChildren(new Option("All kinds", ""), ...kinds);
  byId("time").hidden = name !== "files";
  refresh(wanted);
}

function showFinding(card) {
  card.closest("details")?.setAttribute("open", "");
  card.focus({ preventScroll: true });
  card.scrollIntoView({ block: "nearest" });
}

/** Follows #finding-2, #step-5, #files-5, or the name of a view. */
function followAddress() {
  const [, name, digits] = location.hash.match(/^#([a-z]+)(?:-(\d+))?$/) ?? [];
  const stop = digits ? stops.findIndex((each) => each.index === Number(digits)) : -1;
  const card = name === "finding" && byId(`finding-${digits}`);
  if (card) return showFinding(card);
  if (name === "step" && stop > 0) {
    byId("search").value = "";
    byId("flagged").checked = false;
    showView("timeline", stops[stop]);
  } else if (Object.hasOwn(views, name)) {
    if (stop >= 0) byId("moment").value = stop;
    showView(name);
  } else return;
  byId("explorer").scrollIntoView();
  byId("list").focus({ preventScroll: true });
}

function go(fragment) {
  if (location.hash !== fragment) history.pushState(null, "", fragment);
  followAddress();
}

function moveRow(distance) {
  byId("explorer").scrollIntoView();
  byId("list").focus({ preventScroll: true });
  pick(list.selected + distance);
}

function moveFinding(distance) {
  const cards = [...document.querySelectorAll(".finding")];
  const current = cards.findIndex((card) => `#${card.id}` === location.hash);
  const next = cards.at((Math.max(current, distance < 0 ? 0 : -1) + distance) % cards.length);
  if (next) go(`#${next.id}`);
}

function moveMoment(distance) {
  if (viewName !== "files") return;
  byId("moment").valueAsNumber += distance;
  refresh();
  pick(list.selected);
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const isDark = dataset.theme ? dataset.theme === "dark" : prefersDark;
  dataset.theme = isDark ? "light" : "dark";
}

const KEYS = {
  j: () => moveRow(1),
  k: () => moveRow(-1),
  n: () => moveFinding(1),
  p: () => moveFinding(-1),
  t: switchTheme,
  "[": () => moveMoment(-1),
  "]": () => moveMoment(1),
  "/": () => byId("search").focus(),
  ...Object.fromEntries(Object.keys(views).map((name, n) => [n + 1, () => go(`#${name}`)])),
};
const LIST_KEYS = {
  ...KEYS,
  ArrowDown: KEYS.j,
  ArrowUp: KEYS.k,
  PageDown: () => moveRow(list.rowsInSight),
  PageUp: () => moveRow(-list.rowsInSight),
  Home: () => moveRow(-Infinity),
  End: () => moveRow(Infinity),
  Enter: openSelected,
};
const SEARCH_KEYS = { Enter: () => moveRow(0), Escape: () => moveRow(0), ArrowDown: KEYS.j };

document.addEventListener("keydown", (event) => {
  const keys = { list: LIST_KEYS, search: SEARCH_KEYS, kind: {} }[event.target.id] ?? KEYS;
  const action = keys[event.key];
  const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && /^\w/.test(event.key);
  if (!action || isShortcut) return;
  event.preventDefault();
  action();
});

// A link to where the address already points fires no hashchange.
document.addEventListener("click", (event) => {
  if (event.target.closest("a")?.hash === location.hash) followAddress();
});
addEventListener("hashchange", followAddress);
byId("theme").addEventListener("click", switchTheme);
byId("explorer").addEventListener("input", () => refresh());
byId("moment").addEventListener("change", () => pick(list.selected));

Object.assign(byId("moment"), { max: stops.length - 1, value: stops.length - 1 });
byId("explorer").hidden = false;
showView("timeline", timeline.find((item) => item.index === data.findings[0]?.step));
followAddress();
