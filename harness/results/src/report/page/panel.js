// The panel beside the matrix: an overview, one op on one device, or the results of a search.

const MOST_CASES = 200;
const OPEN_FINDINGS = 2;
const MOST_FINDINGS = 100;
const CLOSEST_OPS = 8;
const UNSTATED = "any";

function findings(isShown) {
  const found = report.devices.flatMap((device, index) =>
    device.findings.filter((finding) => isShown(finding, index)).map((finding) => [finding, device]));
  const cards = found.slice(0, MOST_FINDINGS).map(([finding, device]) => findingCard(finding, device));
  const unlisted = found.length - cards.length;
  const rest = cards.splice(OPEN_FINDINGS);
  return found.length && section(`Findings (${number(found.length)})`,
    cards,
    rest.length && folded(`${number(rest.length + unlisted)} more`,
      [rest, unlisted && faint(`For the last ${number(unlisted)}, choose an op or search.`)]));
}

function deviceCard(device, index) {
  const { precision = {}, reasons = {} } = device.profile ?? {};
  const freedoms = Object.entries(precision)
    .map(([name, value]) => [name, [`${value}`, reasons[name] && faint(reasons[name])]]);
  const kernels = Object.entries(device.kernels).map(([name, figures]) =>
    [name, Object.entries(figures).map(([figure, values]) => `${figure} ${values.join("/")}`).join(", ")]);
  return el("div.card", {},
    el("div.row", {}, el("h4", {}, device.label), badge(device.evidence)),
    outcomeBar(addCounts(report.ops.map((op) => op.cells[index].counts))),
    definitions(device.facts),
    freedoms.length && folded("Precision", definitions(freedoms)),
    kernels.length && folded("Kernels, as the driver compiled them", definitions(kernels)));
}

function closestOps() {
  const rows = report.ops.flatMap((op) => {
    const closest = Math.max(0, ...op.cells.map((cell) => cell.closest));
    const bins = BINS.map((_, bin) => sum(op.cells.map((cell) => cell.closeness[bin])));
    return closest ? [{ op, closest, bins }] : [];
  });
  rows.sort((a, b) => b.closest - a.closest);
  const row = ({ op, closest, bins }) => [el("code", {}, op.name), `${closest}%`, closenessBar(bins)];
  const heads = ["Op", "Largest error, of its bound", "Passing cases"];
  return rows.length &&
    section("Closest to their bounds", list(heads, rows.slice(0, CLOSEST_OPS).map(row)), closenessKey());
}

function overview() {
  return [
    el("h2", {}, "Overview"),
    faint("Choose a cell for its types, layouts, skips and cases."),
    findings(() => true),
    section("Devices", el("div.cards", {}, report.devices.map(deviceCard))),
    closestOps(),
  ];
}

const typesOf = (group) => group.types || UNSTATED;
const layoutsOf = (group) => (group.layouts.length ? group.layouts : [UNSTATED]);

function grid(groups, view) {
  const plainFirst = (a, b) => (b === "contiguous") - (a === "contiguous") || a.localeCompare(b);
  const layouts = [...new Set(groups.flatMap(layoutsOf))].sort(plainFirst);
  const cell = (types, layout, row) => {
    const counts = countsOf(row.filter((group) => layoutsOf(group).includes(layout)));
    const isOn = view.types === types && view.layout === layout;
    const onclick = () => go(isOn ? { types: "", layout: "" } : { types, layout });
    const attributes = { title: `${types}, ${layout}: ${describe(counts)}`, "aria-current": isOn, onclick };
    return el("td", {},
      total(counts) && el(`button.cell.${standingOf(counts)}`, attributes, cellText(counts)));
  };
  const rows = [...Map.groupBy(groups, typesOf)].sort(([a], [b]) => a.localeCompare(b))
    .map(([types, row]) => el("tr", {}, el("th", {}, types), layouts.map((name) => cell(types, name, row))));
  const head = el("tr", {}, el("td", {}), layouts.map((layout) => el("th", {}, layout)));
  return el("div.scroll", {}, el("table.grid", {}, el("thead", {}, head), el("tbody", {}, rows)));
}

function skipReasons(groups) {
  const skips = groups.filter((group) => group.outcome === "skip");
  const rules = [...Map.groupBy(skips, (group) => group.reason)]
    .map(([rule, members]) => [rule, total(countsOf(members))])
    .sort((a, b) => b[1] - a[1]);
  return rules.length &&
    section("Skips", list(["Rule", "Cases"], rules.map(([rule, count]) => [rule, number(count)])));
}

/** The first cases of `sources`: failures, then the passes that came closest to their bounds. */
function caseList(sources) {
  const rank = (group) => OUTCOMES.indexOf(group.outcome);
  const cases = sources.flatMap(({ ids, groups, device }) => groups.flatMap((group) =>
    group.cases.map(([id, error, mismatch]) => ({ id: ids[id], error, mismatch, group, device }))));
  cases.sort((a, b) => rank(a.group) - rank(b.group) || b.error - a.error);
  const row = ({ id, error, mismatch, group, device }) => [
    badge(group.outcome),
    [
      el("code", {}, id),
      faint([device?.label, group.reason].filter(Boolean).join(": ")),
      mismatch && folded("Wrong elements", mismatchView(mismatch)),
    ],
    group.outcome === "pass" && closestText(error),
  ];
  return [
    cases.length && list(["Status", "Case", "Error"], cases.slice(0, MOST_CASES).map(row)),
    cases.length > MOST_CASES && faint(`${number(cases.length - MOST_CASES)} more: search or filter.`),
    report.brief && faint("This brief report lists only the cases that fail."),
  ];
}

async function opView(index, view) {
  const [op, device] = [report.ops[index], report.devices[view.device]];
  const { standing, counts, closest, closeness } = op.cells[view.device];
  const cases = await casesOf(index);
  const all = matchingGroups(cases, op.name, view.device, view.query);
  const inCell = (group) => typesOf(group) === view.types && layoutsOf(group).includes(view.layout);
  const chosen = view.types ? all.filter(inCell) : all;
  const listed = chosen.filter((group) => !view.outcome || group.outcome === view.outcome);
  const chips = Object.entries(countsOf(chosen)).map(([outcome, count]) => {
    const isOn = view.outcome === outcome;
    const toggle = () => go({ outcome: isOn ? "" : outcome });
    return chip(outcome, isOn, toggle, `${outcome} `, el("b", {}, number(count)));
  });
  return [
    el("div.row", {},
      el("h2", {}, `${op.name} on ${device.label}`),
      badge(standing, STANDINGS[standing]?.name),
      badge(device.evidence)),
    outcomeBar(counts),
    faint(describe(counts), view.query && `. Below, only what matches “${view.query}”.`),
    findings((finding, column) => finding.op === op.name && column === view.device),
    closest !== null && section(`Error, as a share of its bound (largest: ${closestText(closest)})`,
      closenessBar(closeness), closenessKey(closeness)),
    section("Types by layout", grid(all, view)),
    skipReasons(chosen),
    section("Cases", el("div.chips", {}, chips, view.types && faint(`${view.types}, ${view.layout}`)),
      caseList([{ ids: cases.ids, groups: listed }])),
  ];
}

/** For each op and device with cases that match `query`, those cases. */
async function search(query) {
  const perOp = await Promise.all(report.ops.map(async (op, index) => {
    const cases = await casesOf(index);
    return report.devices.map((device, column) =>
      ({ op, device, ids: cases.ids, groups: matchingGroups(cases, op.name, column, query) }));
  }));
  return perOp.flat().filter(({ groups }) => groups.length);
}

function searchView(query, found) {
  const counts = countsOf(found.flatMap(({ groups }) => groups));
  const matches = matcher(query);
  return [
    el("h2", {}, `${plural(total(counts), "result")} for “${query}”`),
    faint(describe(counts)),
    findings(({ op, cause, minimal, reason }) => matches(`${op} ${cause} ${minimal} ${reason}`)),
    section("Cases", caseList(found)),
  ];
}
