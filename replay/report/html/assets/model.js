// The run, unpacked from the tables that data.py writes.

const data = JSON.parse(byId("data").textContent);

const entries = data.entries.map((row) => {
  if (!row) return null;
  const [type, mode, owner, size, target, attributes] = row;
  return { type, mode, owner, size, target, attributes };
});

// `versions` alternates moments and entries. A folder always comes before what is in it.
const paths = [];
for (const [name, folder, isNoise, versions] of data.paths) {
  const path = {
    name,
    isNoise,
    versions,
    folder: paths[folder],
    children: [],
    events: [],
    findings: [],
  };
  path.folder?.children.push(path);
  paths.push(path);
}
for (const number of data.unlisted) paths[number].isListedInPart = true;

for (const finding of data.findings) {
  for (const number of finding.paths) paths[number].findings.push(finding);
}

function unpackChange([path, source, before, after, diff, steps]) {
  const kind = source >= 0 ? "moved" : !before ? "added" : !after ? "deleted" : "modified";
  return {
    kind,
    steps,
    path: paths[path],
    source: paths[source],
    before: entries[before],
    after: entries[after],
    diff: data.diffs[diff],
  };
}

const netChanges = data.changes.map(unpackChange);
const settings = data.config.map((setting) => ({ ...setting, path: paths[setting.path] }));
const settingsByPath = Map.groupBy(settings, (setting) => setting.path);
const findingsByStep = Map.groupBy(data.findings, (finding) => finding.step);

const timeline = data.timeline;
for (const item of timeline) {
  item.changes = item.changes.map(unpackChange);
  item.findings = findingsByStep.get(item.index) ?? [];
  for (const change of item.changes) {
    change.path.events.push({ item, change });
    change.source?.events.push({ item, change });
  }
}

/** The moments at which the file tree can be shown. */
const stops = timeline.filter((item) => item.moment);
stops.unshift({ title: "The start", index: 0, moment: 0 });
if (stops.at(-1).moment < data.end) stops.push({ title: "The end", moment: data.end });

/** Where in `path.versions` the state at `moment` stands. */
function versionAt(path, moment) {
  let at = path.versions.length - 2;
  while (path.versions[at] > moment) at -= 2;
  return at;
}

const entryAt = (path, moment) => entries[path.versions[versionAt(path, moment) + 1]];

/** What had become of a path by `moment`: a kind of change, "unchanged", or null if absent. */
function statusAt(path, moment) {
  const at = versionAt(path, moment);
  const [atFirst, now] = [path.versions[1], path.versions[at + 1]];
  if (!now) return atFirst ? "deleted" : null;
  if (!atFirst) return "added";
  return at ? "modified" : "unchanged";
}

function findingsOn(change) {
  const { path, source } = change;
  return source ? [...path.findings, ...source.findings] : path.findings;
}

function accessChanged({ before, after }) {
  const fields = ["mode", "owner", "attributes"];
  return Boolean(before && after) && fields.some((field) => before[field] !== after[field]);
}
