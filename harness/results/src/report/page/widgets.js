// Small pieces of the page. Strings become text nodes, and nothing is ever parsed as markup.

const BINS = ["exact", "up to 1%", "up to 10%", "up to 50%", "over 50%"];

/** An element from a name such as "div.card", its attributes and listeners, and its children. */
function el(name, attributes, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else element.setAttribute(key, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child || child === "") element.append(child);
  }
  return element;
}

const badge = (tone, text = tone) => el(`span.badge.${tone}`, {}, text);
const faint = (...text) => el("p.faint", {}, text);
const section = (title, ...content) => [el("h3", {}, title), content];
const folded = (title, content) => el("details", {}, el("summary", {}, title), content);
const closestText = (percent) => (percent === null ? "" : percent ? `${percent}%` : "exact");

const describe = (counts) =>
  OUTCOMES.filter((name) => counts[name]).map((name) => `${number(counts[name])} ${name}`).join(", ");

function chip(tone, isOn, onclick, ...content) {
  return el(`button.chip.${tone}`, { "aria-pressed": isOn, onclick }, content);
}

function list(heads, rows) {
  const head = el("tr", {}, heads.map((text) => el("th", {}, text)));
  const body = rows.map((cells) => el("tr", {}, cells.map((cell) => el("td", {}, cell))));
  return el("table.list", {}, head, body);
}

const definitions = (pairs) =>
  el("dl", {}, pairs.map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]));

/** A bar of parts, each a class and a count. */
function bar(parts, title) {
  const shown = parts.filter(([, count]) => count);
  return el("div.bar", { title }, shown.map(([tone, n]) => el(`i.${tone}`, { style: `flex:${n}` })));
}

const outcomeBar = (counts) => bar(OUTCOMES.map((name) => [name, counts[name]]), describe(counts));

function closenessBar(bins) {
  const title = BINS.map((name, bin) => `${name}: ${number(bins[bin])}`).join(", ");
  return bar(bins.map((count, bin) => [`bin${bin}`, count]), title);
}

function closenessKey(bins) {
  const entry = (name, bin) =>
    el("span", {}, el(`i.bin${bin}`, {}), bins ? `${name}: ${number(bins[bin])}` : name);
  return el("div.key.faint", {}, BINS.map(entry));
}

/** The figure in a cell: the cases that failed, or else those that passed or are claimed. */
function cellText(counts) {
  if (failures(counts)) return `${number(failures(counts))} fail`;
  const shown = counts.pass ?? counts.claimed ?? 0;
  return shown === total(counts) ? number(shown) : `${number(shown)}/${number(total(counts))}`;
}

function command(text) {
  const copy = async ({ target }) => {
    await navigator.clipboard.writeText(text);
    target.textContent = "copied";
  };
  return el("div.command", {}, el("code", {}, text), el("button.chip", { onclick: copy }, "copy"));
}

/** Where the wrong elements lie, beside the worst of them. */
function mismatchView({ tensor, ne, pattern, worst, map }) {
  const square = (cell) => el({ "#": "i.all", "+": "i.some" }[cell] ?? "i", {});
  const rows = map.map((row) => el("div", {}, [...row].map(square)));
  const picture = el("div.map", { role: "img", "aria-label": pattern }, rows);
  const element = ({ index, got, expected, bound }) => [`[${index}]`, got, expected, bound];
  return el("div.mismatch.scroll", {},
    el("div", {}, picture, faint(`${tensor} [${ne}], with dim 0 across`)),
    worst.length && list(["index", "got", "expected", "bound"], worst.map(element)));
}

function findingCard(finding, device) {
  return el("div.card.failing", {},
    el("div.row", {},
      el("h4", {}, `${finding.op}: ${finding.cause}`),
      faint(`${plural(finding.cases, "case")} on ${device.label}`)),
    el("p", {}, finding.reason),
    finding.mismatch && mismatchView(finding.mismatch),
    command(finding.replay));
}
