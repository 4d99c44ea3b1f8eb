// What is shown is a function of the address's fragment, so every view can be linked to.

const searchBox = document.getElementById("search");
const panel = document.getElementById("panel");

function currentView() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const names = ["op", "types", "layout", "outcome", "standing", "query"];
  const view = Object.fromEntries(names.map((name) => [name, fields.get(name) ?? ""]));
  const device = Number(fields.get("device"));
  return { ...view, device: device in report.devices ? device : 0 };
}

function go(changes) {
  const fields = Object.entries({ ...currentView(), ...changes }).filter(([, value]) => value);
  location.hash = new URLSearchParams(fields).toString();
}

async function draw() {
  const [address, view] = [location.hash, currentView()];
  document.body.setAttribute("aria-busy", true);
  if (document.activeElement !== searchBox) searchBox.value = view.query;
  const found = view.query.trim() && await search(view.query);
  const op = report.ops.findIndex(({ name }) => name === view.op);
  const content = op >= 0 ? await opView(op, view) : found ? searchView(view.query, found) : overview();
  if (location.hash !== address) return; // A later view has overtaken this one.

  const subject = `${view.op} ${view.device} ${view.query}`;
  const scroll = panel.dataset.subject === subject ? panel.scrollTop : 0;
  drawStandings(view);
  drawMatrix(view, found && new Set(found.map((source) => source.op.name)));
  panel.replaceChildren(el("div", {}, content));
  panel.dataset.subject = subject;
  panel.scrollTop = scroll;
  document.body.setAttribute("aria-busy", false);
}

let typing;
searchBox.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(() => go({ query: searchBox.value, op: "" }), 250);
});
window.addEventListener("hashchange", draw);
drawHeader();
draw();
