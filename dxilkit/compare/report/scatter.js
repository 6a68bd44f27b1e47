// Old against new.

const MOST_POINTS = 1500;
const FINEST_GRID = 1024;
// Changes of a few percent cannot be told from the diagonal.
const DEFAULT_SCATTER = ALL_ROWS.some(row => Math.abs(ratioOf("insts", row)) > 0.25) ? "value" : "change";
const TRENDS = { faint: "unchanged", better: "helped", worse: "hurt" };

async function drawScatter(paired) {
  const compared = paired.filter(row => isCompared(state.metric, row));
  const before = data.old[state.metric], after = data.new[state.metric];
  const [least, most] = extent(compared, before, after);
  const ends = [Math.log1p(least) - 1, Math.log1p(most) + 1];
  byId("scatter-kind").value = state.scatter || DEFAULT_SCATTER;
  const asChange = byId("scatter-kind").value === "change";
  const x = row => Math.log1p(before[row]);
  const y = row => asChange ? (after[row] - before[row]) / (before[row] || 1) : Math.log1p(after[row]);
  const byTrend = Map.groupBy(compared, row => trend(after[row] - before[row]));
  const traces = Object.keys(TRENDS).filter(key => byTrend.has(key)).map(key => ({
    ...points(byTrend.get(key), x, y),
    name: TRENDS[key], marker: { color: colour(key), size: key === "faint" ? 4 : 6, opacity: 0.75 },
  }));
  const titled = text => ({ title: { text, standoff: 12 }, fixedrange: false });
  const [y0, y1] = asChange ? [0, 0] : ends;
  const chart = await plot("scatter", traces, {
    xaxis: costAxis(least, most, titled("old")),
    yaxis: asChange ? axis({ ...titled("new against old"), tickformat: "+,.1~%" }) : costAxis(least, most, titled("new")),
    shapes: [{ type: "line", layer: "below", x0: ends[0], x1: ends[1], y0, y1, line: { color: colour("faint"), width: 1 } }],
    showlegend: true, legend: { x: 1, xanchor: "right", y: 1, yanchor: "bottom", orientation: "h" },
  });
  chart.removeAllListeners("plotly_click");
  chart.on("plotly_click", event => showDetails(event.points[0].customdata));
}

// One point stands for all the shaders in a cell of a grid, which is made coarser until there are few enough.
function points(rows, x, y) {
  const [columns, lines] = [x, y].map(place => gridPositions(rows.map(place)));
  let cells;
  for (let shift = 0; !cells || cells.size > MOST_POINTS; shift++) {
    cells = Map.groupBy(rows.keys(), at => (columns[at] >> shift) * 2 * FINEST_GRID + (lines[at] >> shift));
  }
  const shown = [...cells.values()].map(cell => ({ row: rows[cell[0]], others: cell.length - 1 }));
  const describe = ({ row, others }) => [
    plotLines(shortName(row)),
    `${number(data.old[state.metric][row])} → ${number(data.new[state.metric][row])} (${percent(ratioOf(state.metric, row))})`,
    ...(others ? [`and ${number(others)} more here`] : []),
  ].join("<br>");
  const firsts = shown.map(({ row }) => row);
  return {
    type: "scatter", mode: "markers", hoverinfo: "text",
    x: firsts.map(x), y: firsts.map(y), customdata: firsts, hovertext: shown.map(describe),
  };
}

function gridPositions(values) {
  const least = values.reduce((a, b) => Math.min(a, b)), most = values.reduce((a, b) => Math.max(a, b));
  return Int32Array.from(values, value => FINEST_GRID * (value - least) / (most - least || 1));
}
