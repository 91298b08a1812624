// The four views. Each picks its rows by the filter, draws one row, and gives its detail.

const filter = { words: [], kind: "", flagged: false, noise: false, stop: stops.at(-1) };

function matches(text) {
  const lower = text.toLowerCase();
  return filter.words.every((word) => lower.includes(word));
}

/** Git's files and caches are hidden unless they are asked for, searched for, or flagged alone. */
function isWanted(path, findings = path.findings) {
  if (filter.flagged && !findings.length) return false;
  const namedByFew = findings.some((finding) => finding.paths.length <= 20);
  return !path.isNoise || filter.noise || filter.words.length > 0 || namedByFew;
}

function searchText(item) {
  item.searchText ??= [
    item.title,
    ...item.texts.map(([, text]) => text),
    ...item.changes.map(changeName),
    ...item.findings.map((finding) => `${finding.cause} ${finding.message}`),
  ].join("\n");
  return item.searchText;
}

const timelineView = {
  kinds: [...new Set(timeline.flatMap((item) => item.fidelity ?? [])), "failed", "changed files"],
  rows() {
    const isKind = (item) =>
      !filter.kind ||
      filter.kind === item.fidelity ||
      (filter.kind === "failed" && item.exit) ||
      (filter.kind === "changed files" && item.changes.length);
    const isFound = (item) => !filter.words.length || matches(searchText(item));
    const isFlagged = (item) => !filter.flagged || item.findings.length;
    return timeline.filter((item) => isKind(item) && isFlagged(item) && isFound(item));
  },
  row: (item) => [
    element("span.number", item.index && `${item.index}`),
    !item.index && badge("plain", item.title),
    item.time && element("span.muted", item.time.slice(11, 16)),
    element("span.name.mono", firstLine(item)),
    flag(item.findings),
    item.exit && element("span.muted", `exit ${item.exit}`),
    item.changes.length && element("span.muted", count(item.changes.length, "change")),
    item.fidelity && badge(item.fidelity),
  ],
  detail: (item) => stepDetail(item, (change) => !change.path.isNoise || isWanted(change.path)),
  fragment: (item) => item?.index && `step-${item.index}`,
};

const changesView = {
  kinds: [...Object.keys(SIGNS), "permissions"],
  rows() {
    const isKind = (change) =>
      !filter.kind ||
      filter.kind === change.kind ||
      (filter.kind === "permissions" && accessChanged(change));
    const isFound = (change) => !filter.words.length || matches(changeName(change));
    return netChanges.filter(
      (change) => isKind(change) && isWanted(change.path, findingsOn(change)) && isFound(change),
    );
  },
  row: (change) => [
    sign(change.kind),
    element("span.name.mono", changeName(change)),
    element("span.muted", changeGist(change)),
    flag(findingsOn(change)),
  ],
  detail: changeDetail,
};

function settingKind({ before, after }) {
  return before === null ? "added" : after === null ? "deleted" : "modified";
}

function settingText({ key, before, after }) {
  return `${key}: ${before ?? "(unset)"} → ${after ?? "(unset)"}`;
}

const configView = {
  kinds: ["added", "deleted", "modified"],
  rows() {
    const isKind = (setting) => !filter.kind || filter.kind === settingKind(setting);
    const isFound = (setting) => matches(`${setting.path.name} ${settingText(setting)}`);
    return settings.filter((each) => isKind(each) && isWanted(each.path) && isFound(each));
  },
  row: (setting) => [
    sign(settingKind(setting)),
    element("span.name.mono", settingText(setting)),
    element("span.muted", setting.path.name),
  ],
  detail: settingDetail,
};

const FOLDERS_OPEN_UP_TO = 300;
const roots = paths.filter((path) => !path.folder);
const isFiltered = () => filter.words.length > 0 || filter.kind !== "" || filter.flagged;
const byName = (a, b) =>
  Boolean(b.children.length) - Boolean(a.children.length) || (a.name < b.name ? -1 : 1);

function isOpen(path) {
  const isSmallTree = paths.length <= FOLDERS_OPEN_UP_TO;
  return path.isOpen ?? (!path.folder || isFiltered() || (isSmallTree && !path.isNoise));
}

/** Marks what the tree shows, and the folders above a change. Children go before their folder. */
function markTree() {
  for (const path of paths) path.isShown = path.holdsChange = false;
  for (const path of paths.toReversed()) {
    path.status = statusAt(path, filter.stop.moment);
    const isKind = path.status && (!filter.kind || filter.kind === path.status);
    path.isShown ||= isKind && isWanted(path) && (!filter.words.length || matches(path.name));
    if (!path.folder || !path.isShown) continue;
    path.folder.isShown = true;
    path.folder.holdsChange ||= path.holdsChange || path.status in SIGNS;
  }
}

const filesView = {
  kinds: ["added", "deleted", "modified", "unchanged"],
  rows() {
    markTree();
    const rows = [];
    const pending = roots.toSorted((a, b) => (a.name < b.name ? 1 : -1));
    for (let path; (path = pending.pop()); ) {
      if (!path.isShown) continue;
      path.depth = path.folder ? path.folder.depth + 1 : 0;
      rows.push(path);
      if (!isOpen(path)) continue;
      path.lastFirst ??= path.children.toSorted(byName).reverse();
      for (const child of path.lastFirst) pending.push(child);
    }
    return rows;
  },
  row(path) {
    const entry = entryAt(path, filter.stop.moment);
    const isFolder = path.children.length > 0 || entry?.type === "dir";
    const arrow = element("span.sign", path.children.length && (isOpen(path) ? "▾" : "▸"));
    arrow.style.marginLeft = `${Math.min(path.depth, 20) * 16}px`;
    const name = path.name.slice(path.name.lastIndexOf("/") + 1) + (isFolder ? "/" : "");
    const byNow = ({ step }) => step === null || step <= (filter.stop.index ?? Infinity);
    return [
      sign(path.status),
      arrow,
      element(`span.name.mono.${path.status}`, name),
      path.holdsChange && !isOpen(path) && element("span.muted", "changes inside"),
      flag(path.findings.filter(byNow)),
      entry && element("span.mono.muted", octal(entry.mode)),
    ];
  },
  detail: (path) => pathDetail(path, filter.stop.moment),
  fragment: () => filter.stop.index !== undefined && `files-${filter.stop.index}`,
  open(path) {
    path.isOpen = !isOpen(path);
  },
};

const views = {
  timeline: timelineView,
  files: filesView,
  changes: changesView,
  config: configView,
};
