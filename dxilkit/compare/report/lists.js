// The headline figures and the tables.

const PAGE_SIZE = 50;
const LONGEST_LIST = 100;
const MAIN_COUNTERS = ["insts", "est_cycles", "est_vgprs", "loop_count", "floats", "ints", "uints", "branches", "tex_norm", "tex_load", "size"]
  .filter(metric => METRICS.includes(metric));

function tile(title, figure, note, style = "") {
  return element("div", "tile", element("span", "", title), element("strong", style, figure), element("span", "", note));
}

function drawTiles({ rows, counted, rated, compared, duplicates }) {
  const withStatus = status => sum(rows, row => textOf("status", row) === status);
  const total = sum(rated, row => data.new[state.metric][row]);
  const tiles = [tile("Shaders", number(counted.length), bytes(sum(counted, row => data.new.size[row])))];
  if (comparing) {
    const totals = totalsOf(state.metric, compared), change = totals.new - totals.old;
    const share = count => `of ${number(compared.length)} compared` + (count ? `, ${Math.round(100 * count / compared.length)}%` : "");
    tiles.push(
      tile(`Change in ${state.metric}`, percent(relative(totals.old, totals.new)), `${number(totals.old)} → ${number(totals.new)}`, change ? trend(change) : ""),
      tile("Hurt", number(totals.hurt), share(totals.hurt), totals.hurt ? "worse" : ""),
      tile("Helped", number(totals.helped), share(totals.helped), totals.helped ? "better" : ""),
      tile("Added / removed", `${number(withStatus("added"))} / ${number(withStatus("removed"))}`, `${number(withStatus("renamed"))} renamed`),
    );
  } else {
    const sorted = Float64Array.from(rated, row => data.new[state.metric][row]).sort();
    const quantile = share => number(sorted[Math.ceil(share * sorted.length) - 1] ?? null);
    tiles.push(
      tile(`Total ${state.metric}`, number(total), `at most ${quantile(1)} in a shader`),
      tile(`Median ${state.metric}`, quantile(0.5), `95th percentile ${quantile(0.95)}`),
    );
  }
  const wasted = bytes(sum(duplicates, group => group.wasted)), unreadable = withStatus("unreadable");
  tiles.push(tile("Duplicates", number(sum(duplicates, group => group.copies.length - 1)), `${wasted} wasted`));
  if (rated.length < counted.length) tiles.push(tile("No estimate", number(counted.length - rated.length), "each one's details say why"));
  if (unreadable) {
    tiles.push(clickable(tile("Unreadable", number(unreadable), "click to list them", "worse"), () => narrow({ status: "unreadable" })));
  }
  byId("tiles").replaceChildren(...tiles);
}

function drawRegressions(compared) {
  const { metric } = state, change = row => changeOf(metric, row);
  const hurt = compared.filter(row => change(row) > 0).sort((a, b) => change(b) - change(a) || data.old[metric][a] - data.old[metric][b]);
  const cellsOf = row => [
    textCell(textOf("label", row)), numberCell(data.old[metric][row]), numberCell(data.new[metric][row]),
    changeCell(change(row)), ratioCell(ratioOf(metric, row)),
  ];
  byId("regressions-note").textContent = `${metric}, ${listed(hurt.length, "shader")}`;
  const made = table(["shader", "old", "new", "change", "%"], hurt.slice(0, LONGEST_LIST), cellsOf, showDetails);
  showTable("regressions", made, `No shader has more ${metric} than before`);
}

function drawTotals({ counted, compared }) {
  const pick = ({ metric }) => update({ metric });
  byId("totals-note").textContent = comparing ? "of the shaders in both builds" : "";
  if (comparing) {
    const all = METRICS.map(metric => ({ metric, ...totalsOf(metric, compared) })).filter(totals => totals.old || totals.new);
    const cellsOf = totals => [
      textCell(totals.metric), numberCell(totals.old), numberCell(totals.new), ratioCell(relative(totals.old, totals.new)),
      numberCell(totals.helped), numberCell(totals.hurt),
    ];
    all.sort((a, b) => b.helped + b.hurt - a.helped - a.hurt);
    showTable("totals", table(["counter", "old", "new", "%", "helped", "hurt"], all, cellsOf, pick), "No shader is in both builds");
  } else {
    const all = METRICS.map(metric => ({ metric, total: sum(counted, row => valueOf("new", metric, row)) })).filter(({ total }) => total);
    const cellsOf = ({ metric, total }) => [
      textCell(metric), numberCell(total), numberCell(extent(counted, data.new[metric])[1]),
      numberCell(sum(counted, row => data.new[metric][row] > 0)),
    ];
    all.sort((a, b) => b.total - a.total);
    showTable("totals", table(["counter", "total", "most", "shaders"], all, cellsOf, pick), "Nothing to show");
  }
}

function drawDuplicates(duplicates) {
  const cellsOf = ({ copies, wasted }) => [textCell(textOf("label", copies[0])), numberCell(copies.length), element("td", "", bytes(wasted))];
  byId("duplicates-note").textContent = `identical ${data.twinsShare}, ${listed(duplicates.length, "set")}`;
  const made = table(["first copy", "copies", "wasted"], duplicates.slice(0, LONGEST_LIST), cellsOf, ({ copies }) => showCopies(copies[0]));
  showTable("duplicates", made, "No duplicates");
}

function showCopies(row) {
  narrow({ scope: { label: `copies of ${textOf("label", row)}`, includes: other => data.twins[other] === data.twins[row] } });
}

const listed = (count, noun) => (count > LONGEST_LIST ? `the worst ${LONGEST_LIST} of ` : "") + plural(count, noun);

function shaderColumns() {
  const text = (key, title = key) => ({ key, title, isText: true, value: row => textOf(key, row), cell: textCell });
  const counter = key => ({ key, title: key, value: row => valueOf("new", key, row), cell: numberCell });
  const [chosen, ...others] = [...new Set([state.metric, ...MAIN_COUNTERS])].map(counter);
  const changes = [
    { key: "change", title: "change", value: row => changeOf(state.metric, row), cell: changeCell },
    { key: "ratio", title: "%", value: row => ratioOf(state.metric, row), cell: ratioCell },
  ];
  const status = comparing || choices("status").length > 1 ? [text("status")] : [];
  return [text("label", "shader"), text("stage"), text("model"), ...status, chosen, ...(comparing ? changes : []), ...others];
}

// Rows without a value come last in either direction.
function sortedRows(rows, column) {
  const values = new Array(ALL_ROWS.length), sign = state.sort.descending ? -1 : 1;
  const keyOf = column.key === "model" ? row => column.value(row)?.replace(/\.(\d)$/, ".0$1") ?? null : column.value;
  for (const row of rows) values[row] = keyOf(row);
  const valued = rows.filter(row => values[row] !== null);
  valued.sort((a, b) => values[a] < values[b] ? -sign : values[a] > values[b] ? sign : 0);
  return valued.concat(rows.filter(row => values[row] === null));
}

function drawShaders(rows) {
  const columns = shaderColumns();
  const sortedBy = columns.find(column => column.key === state.sort.key) ?? columns.find(column => !column.isText);
  const sorted = sortedRows(rows, sortedBy);
  const heading = column => {
    const made = clickable(element("th", column.isText ? "text" : "", column.title), () => {
      state.sort = { key: column.key, descending: column === sortedBy ? !state.sort.descending : !column.isText };
      drawShaders(rows);
      byId("shaders").querySelector("[aria-sort]").focus({ preventScroll: true });
    });
    if (column === sortedBy) made.setAttribute("aria-sort", state.sort.descending ? "descending" : "ascending");
    return made;
  };
  const showPage = start => {
    const shown = sorted.slice(start, start + PAGE_SIZE), end = start + shown.length;
    const cellsOf = row => columns.map(column => column.cell(column.value(row)));
    showTable("shaders", table(columns.map(heading), shown, cellsOf, showDetails), "No shader matches");
    byId("shaders-note").textContent = end ? `${number(start + 1)} to ${number(end)} of ${number(rows.length)}` : "";
    Object.assign(byId("previous"), { disabled: start === 0, onclick: () => showPage(start - PAGE_SIZE) });
    Object.assign(byId("next"), { disabled: end === rows.length, onclick: () => showPage(end) });
  };
  showPage(0);
}
