// What the detail pane says about a step, a change, a path and a setting.

const SIGNS = { added: "+", deleted: "−", modified: "~", moved: "→" };
const LINE_TONES = { "+": "added", "-": "deleted", "@": "muted", "\\": "muted" };
const FIDELITIES = {
  live: "Recorded as it happened.",
  match: "The replay gave the exit status and output that the log has.",
  drift: "The replay gave the logged exit status, but other output.",
  diverged: "The replay went otherwise than the log says.",
  denied: "It never ran at the time, so it was not run now.",
  skipped: "It cannot be re-executed.",
  unchecked: "The log has no result to compare with.",
};
const OPEN_CHANGES = 3;

const sign = (kind) => element(`span.sign.${kind}`, SIGNS[kind]);
const label = (text) => element("h4.label", text);
const octal = (mode) => mode.toString(8).padStart(4, "0");
const firstLine = (item) => item.texts[0]?.[1].slice(0, 300).replaceAll("\n", " ↵ ") ?? "";

function permissions(mode) {
  const letters = [..."rwxrwxrwx"].map((letter, n) => (mode & (0o400 >> n) ? letter : "-"));
  const special = ["setuid", "setgid", "sticky"].filter((_, n) => mode & (0o4000 >> n));
  return [octal(mode), letters.join(""), ...special].join(" ");
}

function changeName({ path, source, before, after }) {
  const name = path.name + ((after ?? before).type === "dir" ? "/" : "");
  return source ? `${source.name} → ${name}` : name;
}

function changeGist({ before, after, diff }) {
  if (!before || !after) return "";
  const mode = before.mode !== after.mode && `${octal(before.mode)} → ${octal(after.mode)}`;
  const others = ["owner", "attributes", "target"].filter((name) => before[name] !== after[name]);
  return [diff && "content", mode, ...others].filter(Boolean).join(", ");
}

/** Findings come worst first. */
function flag(findings) {
  const [worst] = findings;
  const more = findings.length > 1 ? ` +${findings.length - 1}` : "";
  return worst && badge(worst.severity, worst.cause + more);
}

function findingLines(findings) {
  return paged(findings, ({ severity, number, message }) =>
    element("p", badge(severity), " ", link(`finding-${number}`, `${number}. ${message}`)),
  );
}

function stepLinks(steps) {
  if (!steps.length) return element("p.muted", "Changed between steps.");
  const stepLink = (index) => element("span", link(`step-${index}`, `step ${index}`), " ");
  return element("p", "Changed in ", paged(steps, stepLink));
}

function entryFacts(entry) {
  return {
    Type: entry.type,
    Mode: permissions(entry.mode),
    Owner: entry.owner,
    Size: entry.type === "file" ? count(entry.size, "byte") : "",
    Target: entry.target,
    Attributes: entry.attributes,
  };
}

/** Rows of a name, the value before and the value after. */
function comparison(rows) {
  if (!rows.length) return null;
  const head = element("tr", ["", "Before", "After"].map((title) => element("th", title)));
  const cell = (style, text) => element(`td.mono.${style}`, text || "(none)");
  const row = ([name, before, after]) =>
    element("tr", element("td", name), cell("muted", before), cell("after", after));
  return element("table", head, rows.map(row));
}

function entryLine(entry) {
  return element("p.mono.muted", Object.values(entryFacts(entry)).filter(Boolean).join(" · "));
}

function entryChanges({ before, after }) {
  if (!before || !after) return entryLine(before ?? after);
  const [old, now] = [entryFacts(before), entryFacts(after)];
  const differing = Object.keys(old).filter((name) => old[name] !== now[name]);
  return comparison(differing.map((name) => [name, old[name], now[name]]));
}

function settingChanges(changed) {
  return comparison(changed.map(({ key, before, after }) => [key, before, after]));
}

function changeBody(change) {
  const [text, remark] = change.diff ?? [];
  const diffLine = (line) => element(`span.${LINE_TONES[line[0]] ?? "kept"}`, line);
  return [
    entryChanges(change),
    text && element("pre.diff", text.split("\n").map(diffLine)),
    remark && element("p.muted", remark),
  ];
}

function changeDetail(change) {
  const changed = settingsByPath.get(change.path);
  return [
    element("h3", badge(change.kind), element("span.mono", changeName(change))),
    ...findingLines(findingsOn(change)),
    stepLinks(change.steps),
    ...changeBody(change),
    ...(changed ? [label("Config"), settingChanges(changed)] : []),
  ];
}

function stepDetail(item, isShown) {
  const blamed = (change) => findingsOn(change).filter(({ step }) => step === (item.index ?? null));
  const rank = (change) => (blamed(change).length ? 0 : 2) + change.path.isNoise;
  const changes = item.changes.filter(isShown).sort((a, b) => rank(a) - rank(b));
  const hidden = item.changes.length - changes.length;
  const worthOpening = (change) => change.diff || changes.length <= OPEN_CHANGES;
  const opened = new Set(changes.filter(worthOpening).slice(0, OPEN_CHANGES));
  const row = (change) => {
    const summary = [
      sign(change.kind),
      element("span.mono", changeName(change)),
      element("span.muted", changeGist(change)),
      flag(blamed(change)),
    ];
    return lazyDetails(summary, () => changeBody(change), opened.has(change));
  };
  return [
    stepHeading(item),
    item.fidelity && element("p.muted", FIDELITIES[item.fidelity]),
    ...findingLines(item.findings),
    ...item.texts.flatMap(([title, text]) => [label(title), element("pre", text)]),
    item.moment && label(count(item.changes.length, "change")),
    ...paged(changes, row),
    hidden && element("p.muted", `The filters hide ${count(hidden, "change")} in git and caches.`),
  ];
}

function stepHeading({ index, title, tool, time, fidelity, exit }) {
  if (!index) return element("h3", title);
  return element(
    "h3",
    link(`step-${index}`, title),
    element("span.muted", [tool, time].filter(Boolean).join(", ")),
    badge(fidelity),
    exit !== null && badge(exit ? "diverged" : "plain", `exit ${exit}`),
    link(`files-${index}`, "Files after this step"),
  );
}

function pathDetail(path, moment) {
  const entry = entryAt(path, moment);
  const latest = path.events.findLast(({ item }) => item.moment <= moment);
  const row = (event) => {
    const { item, change } = event;
    const title = item.index ? link(`step-${item.index}`, item.title) : item.title;
    const summary = [sign(change.kind), title, item.index && element("code", firstLine(item))];
    return lazyDetails(summary, () => changeBody(change), event === latest);
  };
  return [
    element("h3", element("span.mono", path.name)),
    entry ? entryLine(entry) : element("p.muted", "Not in the recorded state at this point."),
    path.isListedInPart && element("p.muted", "This page leaves out unchanged paths in here."),
    ...findingLines(path.findings),
    label(path.events.length ? "History" : "No step shown here changed it"),
    ...paged(path.events, row),
  ];
}

function settingDetail(setting) {
  return [
    element("h3", element("span.mono", setting.path.name)),
    ...findingLines(setting.path.findings),
    stepLinks(setting.steps),
    settingChanges([setting]),
  ];
}
