// The header, and the matrix of ops by devices.

function drawHeader() {
  const counts = addCounts(report.ops.flatMap((op) => op.cells.map((cell) => cell.counts)));
  const scale = `${plural(report.ops.length, "op")} on ${plural(report.devices.length, "device")}`;
  document.getElementById("totals").textContent = `${scale}: ${describe(counts) || "no cases"}`;

  const note = (tone, text, devices) =>
    el(`p.${tone}`, {}, el("b", {}, text), " ", devices.map((device) => device.label).join(", "));
  const notes = [...Map.groupBy(report.devices, (device) => device.caveat)]
    .map(([caveat, devices]) => note(devices[0].evidence, caveat, devices));
  const cut = report.devices.filter((device) => !device.complete);
  if (cut.length) notes.push(note("failing", "Incomplete run.", cut));
  document.getElementById("caveats").replaceChildren(...notes);
}

function drawStandings(view) {
  const chips = Object.entries(STANDINGS).map(([standing, { mark, name }]) => {
    const ops = report.ops.filter((op) => op.cells.some((cell) => cell.standing === standing));
    const isOn = view.standing === standing;
    const toggle = () => go({ standing: isOn ? "" : standing });
    const content = [el("b", {}, mark), ` ${name} `, el("b", {}, `${ops.length}`)];
    return ops.length && chip(standing, isOn, toggle, content);
  });
  document.getElementById("standings").replaceChildren(...chips.filter(Boolean));
}

function matrixCell(op, device, view) {
  const { standing, counts } = op.cells[device];
  if (standing === "absent") return el("td", { title: "no case in this run" });
  const { mark, name } = STANDINGS[standing];
  const attributes = {
    title: `${name}: ${describe(counts)}`,
    "aria-current": view.op === op.name && view.device === device,
    onclick: () => go({ op: op.name, device, types: "", layout: "", outcome: "" }),
  };
  const content = [el("span", {}, mark), el("span", {}, cellText(counts))];
  return el("td", {}, el(`button.cell.${standing}`, attributes, content));
}

/** `hits` holds the names of the ops that match the search, if there is one. */
function drawMatrix(view, hits) {
  const hasStanding = (op) => op.cells.some((cell) => cell.standing === view.standing);
  const ops = report.ops
    .filter((op) => (!hits || hits.has(op.name)) && (!view.standing || hasStanding(op)));
  const heads = report.devices.map(({ label, evidence }) => el("th", {}, label, badge(evidence)));
  const rows = ops.map((op) => el("tr", {},
    el("th", { scope: "row" }, op.name),
    report.devices.map((_, device) => matrixCell(op, device, view))));
  document.getElementById("matrix").replaceChildren(el("table", {},
    el("thead", {}, el("tr", {}, el("td", {}), heads)),
    el("tbody", {}, rows.length ? rows : el("tr", {}, el("th", {}, "No op matches.")))));
}
