// The headline figures and the tables.

const PAGE_SIZE = 50;
const LONGEST_LIST = 100;
const MAIN_COUNTERS = ["insts", "est_cycles", "est_vgprs", "loop_count", "floats", "ints", "uints", "branches", "tex_norm", "tex_load", "size"]
  .filter(metric => METRICS.includes(metric));

function tile(title, figure, note, style = "") {
  return element("div", "tile", element("span", "", title), element("strong", style, figure), element("span", "", note));
}

function changeTile(metric, totals) {
  if (!totals.shaders) return tile(`Change in ${metric}`, "–", "no shader has it in both builds");
  const ratio = relative(totals.old, totals.new);
  return tile(`Change in ${metric}`, percent(ratio), `${number(totals.old)} → ${number(totals.new)}`, ratio ? trend(ratio) : "");
}

function spreadTiles(metric, counted) {
  const sorted = Float64Array.from(counted.filter(row => hasFigure(metric, row)), row => data.new[metric][row]).sort();
  const quantile = share => number(sorted[Math.ceil(share * sorted.length) - 1] ?? null);
  return [
    tile(`Total ${metric}`, number(sorted.length ? sum(sorted, value => value) : null), `at most ${quantile(1)} each`),
    tile(`Median ${metric}`, quantile(0.5), `95th percentile ${quantile(0.95)}`),
  ];
}

function drawTiles({ rows, counted, compared, duplicates }) {
  const withStatus = status => sum(rows, row => textOf("status", row) === status);
  const headlined = METRICS.filter(metric => metric === state.metric || metric === "est_cycles");
  const tiles = [tile("Shaders", number(counted.length), bytes(sum(counted, row => data.new.size[row])))];
  if (comparing) {
    const totals = totalsOf(state.metric, compared);
    const share = `of ${number(totals.shaders)} compared`;
    tiles.push(
      ...headlined.map(metric => changeTile(metric, totalsOf(metric, compared))),
      tile(`Hurt in ${state.metric}`, number(totals.hurt), share, totals.hurt ? "worse" : ""),
      tile(`Helped in ${state.metric}`, number(totals.helped), share, totals.helped ? "better" : ""),
      tile("Added / removed", `${number(withStatus("added"))} / ${number(withStatus("removed"))}`, `${number(withStatus("renamed"))} renamed`),
    );
  } else {
    tiles.push(...headlined.flatMap(metric => spreadTiles(metric, counted)));
  }
  if (FLAGS.length) {
    const changed = sum(compared, row => flagOf("interface_changed", row));
    tiles.push(tile("Interface changed", number(changed), `of ${number(compared.length)} compared`, changed ? "worse" : ""));
  }
  const wasted = bytes(sum(duplicates, group => group.wasted)), unreadable = withStatus("unreadable");
  tiles.push(tile("Duplicates", number(sum(duplicates, group => group.copies.length - 1)), `${wasted} wasted`));
  const unrated = sum(counted, row => headlined.some(metric => !hasFigure(metric, row)));
  if (unrated) tiles.push(tile("No estimate", number(unrated), "the details say why"));
  if (unreadable) {
    tiles.push(clickable(tile("Unreadable", number(unreadable), "click to list them", "worse"), () => narrow({ status: "unreadable" })));
  }
  byId("tiles").replaceChildren(...tiles);
}

// Every shader in which anything rose: first by its rise in the chosen cost, and then by the largest in proportion.
function drawRegressions(compared) {
  const watched = METRICS.filter(metric => metric !== "size" || metric === state.metric);
  const worst = new Map(), buttons = [];
  for (const metric of watched) {
    const before = data.old[metric], after = data.new[metric];
    const risen = compared.filter(row => before[row] !== NULL && after[row] > before[row]);
    for (const row of risen) {
      const ratio = relative(before[row], after[row]), chosen = metric === state.metric ? after[row] - before[row] : 0, other = worst.get(row);
      if (!other || chosen || (!other.chosen && ratio > other.ratio)) worst.set(row, { row, metric, ratio, chosen });
    }
    if (risen.length) buttons.push(button(`${metric} ${number(risen.length)}`, () => pickMetric(metric)));
  }
  const hurt = [...worst.values()].sort((a, b) => b.chosen - a.chosen || b.ratio - a.ratio);
  const cellsOf = ({ row, metric, ratio }) => {
    const others = watched.filter(other => other !== metric && changeOf(other, row) > 0);
    return [
      nameCell(row, others.length && `also ${others.map(other => `${other} ${signed(changeOf(other, row))}`).join(", ")}`), textCell(metric),
      ...SIDES.map(side => numberCell(data[side][metric][row])), changeCell(changeOf(metric, row)), ratioCell(ratio),
    ];
  };
  byId("risen").replaceChildren(...buttons);
  byId("regressions-note").textContent = `in any figure, ${listed(hurt.length, "shader")}`;
  const made = table(["shader", "in", "old", "new", "change", "%"], hurt.slice(0, LONGEST_LIST), cellsOf, ({ row }) => showDetails(row));
  showTable("regressions", made, compared.length ? "Nothing rose in any shader in view" : "No shader in view is in both builds");
}

function drawTotals({ counted, compared }) {
  const pick = ({ metric }) => pickMetric(metric);
  byId("totals-note").textContent = comparing ? "of the shaders in both builds" : "";
  if (comparing) {
    const all = METRICS.map(metric => ({ metric, ...totalsOf(metric, compared) })).filter(totals => totals.old || totals.new);
    const cellsOf = totals => [
      textCell(totals.metric), numberCell(totals.old), numberCell(totals.new), ratioCell(relative(totals.old, totals.new)),
      numberCell(totals.helped), numberCell(totals.hurt),
    ];
    all.sort((a, b) => b.helped + b.hurt - a.helped - a.hurt);
    showTable("totals", table(["counter", "old", "new", "%", "helped", "hurt"], all, cellsOf, pick), "No shader in view is in both builds");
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
  const cellsOf = ({ copies, wasted }) => [nameCell(copies[0]), numberCell(copies.length), element("td", "", bytes(wasted))];
  byId("duplicates-note").textContent = `identical ${data.twinsShare}, ${listed(duplicates.length, "set")}`;
  const made = table(["first copy", "copies", "wasted"], duplicates.slice(0, LONGEST_LIST), cellsOf, ({ copies }) => showCopies(copies[0]));
  showTable("duplicates", made, "No duplicates");
}

const showCopies = row => narrow({ copies: addressOf(row) });
const listed = (count, noun) => (count > LONGEST_LIST ? `the worst ${LONGEST_LIST} of ` : "") + plural(count, noun);

// What a shader was, and why it is not compared under the same name.
function statusNote(row) {
  const error = textOf("error", row), insts = comparing ? valueOf("old", "insts", row) : null;
  const before = insts === null ? "" : `; it had ${number(insts)} insts`;
  return {
    added: "added: only in the new build",
    removed: `removed: only in the baseline${error ? `, where it was unreadable: ${error}` : before}`,
    renamed: `renamed: the same bytes as ${textOf("was", row)} in the baseline`,
    unreadable: `unreadable: ${error}${before}`,
    repaired: `repaired: in the baseline, ${textOf("old.error", row)}`,
  }[textOf("status", row)];
}

function shaderColumns() {
  const text = key => ({ key, isText: true, value: row => textOf(key, row), cell: row => textCell(textOf(key, row)) });
  const figure = (key, value, cell) => ({ key, value, cell: row => cell(value(row)) });
  const counter = key => figure(key, row => valueOf("new", key, row), numberCell);
  const [chosen, ...others] = [...new Set([state.metric, ...MAIN_COUNTERS])].map(counter);
  const changes = [
    figure("change", row => changeOf(state.metric, row), changeCell), figure("%", row => ratioOf(state.metric, row), ratioCell),
    figure("old", row => valueOf("old", state.metric, row), numberCell),
  ];
  const name = { ...text("label"), key: "shader", cell: row => nameCell(row, statusNote(row), interfaceNote(row)) };
  const status = comparing || choices("status").length > 1 ? [text("status")] : [];
  return [name, text("stage"), { ...text("model"), value: modelOf }, ...status, chosen, ...(comparing ? changes : []), ...others];
}

// Rows without a value come last in either direction. Ties go by the chosen cost.
function sortedRows(rows, column, order) {
  const values = new Array(ALL_ROWS.length), sign = order === "descending" ? -1 : 1, costs = data.new[state.metric];
  for (const row of rows) values[row] = column.value(row);
  const valued = rows.filter(row => values[row] !== null);
  valued.sort((a, b) => values[a] < values[b] ? -sign : values[a] > values[b] ? sign : costs[b] - costs[a]);
  return valued.concat(rows.filter(row => values[row] === null).sort((a, b) => costs[b] - costs[a]));
}

function drawShaders(rows) {
  const columns = shaderColumns(), firstOrder = column => column.isText ? "ascending" : "descending";
  const sortedBy = columns.find(({ key }) => key === (state.sort || (comparing ? "change" : state.metric)));
  const order = state.order || firstOrder(sortedBy), sorted = sortedRows(rows, sortedBy, order);
  const heading = column => {
    const made = clickable(element("th", column.isText ? "text" : "", column.key), () => {
      const reversed = order === "ascending" ? "descending" : "ascending";
      remember({ sort: column.key, order: column === sortedBy ? reversed : firstOrder(column), page: "1" });
      drawShaders(rows);
      byId("shaders").querySelector("[aria-sort]").focus({ preventScroll: true });
    });
    if (column === sortedBy) made.setAttribute("aria-sort", order);
    return made;
  };
  const showPage = () => {
    const page = Math.min(state.page, Math.ceil(rows.length / PAGE_SIZE) || 1), start = (page - 1) * PAGE_SIZE;
    const shown = sorted.slice(start, start + PAGE_SIZE), end = start + shown.length;
    const turn = step => () => {
      remember({ page: String(page + step) });
      showPage();
    };
    showTable("shaders", table(columns.map(heading), shown, row => columns.map(column => column.cell(row)), showDetails), "No shader matches");
    byId("shaders").scrollTop = 0;
    byId("shaders-note").textContent = end ? `${number(start + 1)} to ${number(end)} of ${number(rows.length)}` : "";
    Object.assign(byId("previous"), { disabled: start === 0, onclick: turn(-1) });
    Object.assign(byId("next"), { disabled: end === rows.length, onclick: turn(1) });
  };
  Object.assign(byId("save"), { disabled: !rows.length, onclick: () => saveCsv(sorted) });
  showPage();
}
