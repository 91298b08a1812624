// The scripts are joined into one module, in the order that report.py gives.
// Text reaches the page only as text nodes. The security policy refuses markup from strings.

const byId = (id) => document.getElementById(id);

/** An element from "tag.class.class" and its children, of which the empty ones are skipped. */
function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.className = classes.join(" ");
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

function link(fragment, text) {
  return Object.assign(element("a", text), { href: `#${fragment}` });
}

const badge = (tone, text = tone) => element(`span.badge.${tone}`, text);

function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** A <details> whose content is made when it is first opened. */
function lazyDetails(summary, makeContent, isOpen) {
  const node = element("details.change", element("summary", summary));
  const fill = () => node.children.length === 1 && node.append(...makeContent().filter(Boolean));
  node.addEventListener("toggle", fill);
  node.open = isOpen;
  if (isOpen) fill();
  return node;
}

/** Renders the first items, and a button that adds the next ones. */
function paged(items, render, start = 0) {
  const end = start + 100;
  const nodes = items.slice(start, end).map(render);
  if (items.length <= end) return nodes;
  const more = element("button", `Show more (${(items.length - end).toLocaleString("en")} left)`);
  more.addEventListener("click", () => more.replaceWith(...paged(items, render, end)));
  return [...nodes, more];
}
