// Text from files reaches the page only through text nodes made here, or through plotText.

const byId = id => document.getElementById(id);
const GROUPED = new Intl.NumberFormat("en-US");
const number = value => value === null ? "–" : GROUPED.format(value);
const signed = value => (value > 0 ? "+" : "") + number(value);
const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const quoted = text => `“${text.length > 80 ? `${text.slice(0, 80)}…` : text}”`.replace(/\p{C}/gu, "\ufffd");
const trend = change => change > 0 ? "worse" : change < 0 ? "better" : "faint";

// Plotly reads tags and entities in every label.
const plotText = text => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
// Plotly does not wrap a tooltip, and cuts it at the chart's edge.
const plotLines = text => (text.match(/.{1,40}$|.{12,39}[_./ [-]|.{1,40}/gu) ?? []).map(plotText).join("<br>");

function percent(ratio) {
  if (ratio === Infinity) return "from 0";
  return ratio === null ? "–" : `${ratio > 0 ? "+" : ""}${(100 * ratio).toFixed(2)}%`;
}

function bytes(count) {
  const power = Math.min(3, Math.floor(Math.log2(count || 1) / 10));
  return power ? `${(count / 1024 ** power).toFixed(1)} ${"KMG"[power - 1]}iB` : `${count} B`;
}

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function clickable(made, action) {
  made.tabIndex = 0;
  made.onclick = action;
  made.onkeydown = event => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    action();
  };
  return made;
}

const button = (text, onclick) => Object.assign(element("button", "", text), { onclick });
const textCell = text => element("td", "text", text ?? "–");
const numberCell = value => element("td", value ? "" : "faint", number(value));
const changeCell = change => element("td", trend(change), signed(change));
const ratioCell = ratio => element("td", trend(ratio), percent(ratio));

// A shader's name, with any notes under it.
function nameCell(row, ...notes) {
  const lines = notes.filter(Boolean).map(note => element("small", "", note));
  return Object.assign(element("td", "text", element("span", "", shortName(row)), ...lines), { title: textOf("label", row) });
}

// `headings` are texts or th elements. `cellsOf(item)` makes a row's cells, and `pick(item)` answers a click on it.
function table(headings, items, cellsOf, pick) {
  const head = headings.map(heading => typeof heading === "string" ? element("th", "", heading) : heading);
  const rows = items.map(item => {
    const row = element("tr", "", ...cellsOf(item));
    return pick ? clickable(row, () => pick(item)) : row;
  });
  return element("table", "", element("thead", "", element("tr", "", ...head)), element("tbody", "", ...rows));
}

function showTable(id, made, whenEmpty) {
  byId(id).replaceChildren(made.tBodies[0].rows.length ? made : element("p", "empty", whenEmpty));
}

function fillSelect(id, values, any) {
  byId(id).append(...(any ? [new Option(any, "")] : []), ...values.map(value => new Option(value, value)));
}
