// Each chart is aggregated here first, so that plotly draws about as much for a million shaders as for a thousand.

const STAGE_COLOURS = new Map(Object.entries({
  pixel: "#5b7cf0", vertex: "#e9a23b", compute: "#a06be0", geometry: "#35a9d6", hull: "#e06ba5", domain: "#74b04b",
  mesh: "#c2825a", amplification: "#c4bd3f", library: "#3fb59a",
}));
const HISTOGRAM_BINS = 48;
const MOST_OPCODES = 12;
const MIX_KINDS = [...new Set(data.opcodes.kinds)];
// A saved scan that has no opcode columns still has these.
const OPERATION_COUNTERS = METRICS.filter(metric => !/^(insts|size|est_.*|loop_.*|array_.*_bytes)$/.test(metric));

const colour = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const stageColour = stage => STAGE_COLOURS.get(stage) ?? "#8792a8";
const axis = more => ({ gridcolor: colour("line"), zeroline: false, automargin: true, fixedrange: true, ...more });

function plot(id, traces, layout) {
  const family = getComputedStyle(document.body).fontFamily;
  const empty = { text: "Nothing to show", showarrow: false, xref: "paper", yref: "paper", font: { size: 14 } };
  return Plotly.react(byId(id), traces, {
    paper_bgcolor: colour("card"), plot_bgcolor: colour("card"), font: { family, size: 12, color: colour("muted") },
    hoverlabel: { bgcolor: colour("card"), bordercolor: colour("faint"), font: { family, color: colour("text") }, align: "left" },
    margin: { l: 8, r: 8, t: 4, b: 4 }, showlegend: false, hovermode: "closest",
    ...(traces.length ? layout : { xaxis: { visible: false }, yaxis: { visible: false }, annotations: [empty] }),
  }, { displayModeBar: false, responsive: true });
}

// Costs span orders of magnitude and can be zero, so they are drawn at log(1 + value).
function costAxis(least, most, more) {
  const steps = most > 3000 * (least + 1) ? [1] : most > 4 * least ? [1, 2, 5] : [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8];
  const round = Array.from({ length: 11 }, (_, power) => steps.map(step => step * 10 ** power)).flat();
  const ticks = [0, ...round.filter(Number.isInteger)];
  const range = [Math.log1p(least) - 0.15, Math.log1p(most) + 0.15];
  return axis({ tickvals: ticks.map(Math.log1p), ticktext: ticks.map(number), range, ...more });
}

function extent(rows, ...columns) {
  let least = Infinity, most = 0;
  for (const column of columns) {
    for (const row of rows) {
      least = Math.min(least, column[row]);
      most = Math.max(most, column[row]);
    }
  }
  return [Math.min(least, most), most];
}

function drawDistribution(counted) {
  const values = data.new[state.metric];
  const [least, most] = extent(counted, values);
  const step = (Math.log1p(most + 1) - Math.log1p(least)) / HISTOGRAM_BINS;
  const edgeAt = (_, bin) => Math.round(Math.expm1(Math.log1p(least) + bin * step));
  const edges = [...new Set(Array.from({ length: HISTOGRAM_BINS + 1 }, edgeAt))];
  const stages = [...Map.groupBy(counted, row => textOf("stage", row))].sort((a, b) => a[1].length - b[1].length);
  const sorted = stages.map(([, rows]) => Float64Array.from(rows, row => values[row]).sort());
  const names = stages.map(([stage]) => plotText(stage ?? "no stage"));
  const traces = stages.map(([stage], level) => ({
    ...histogram(sorted[level], edges, names[level]), base: level, marker: { color: stageColour(stage) },
  }));
  const label = (name, level) => {
    const median = `median ${number(sorted[level][(sorted[level].length - 1) >> 1])}`;
    return stages.length > 6 ? `${name} ` : `<b>${name}</b> <br>${median} `;
  };
  return plot("distribution", traces, {
    barmode: "overlay",
    xaxis: costAxis(least, most),
    yaxis: axis({ tickvals: names.map((_, level) => level + 0.4), ticktext: names.map(label), showgrid: false, range: [0, names.length] }),
  });
}

// Bars for sorted values, the tallest just short of 1.
function histogram(sorted, edges, name) {
  const counts = edges.slice(1).map(() => 0);
  let bin = 0;
  for (const value of sorted) {
    while (value >= edges[bin + 1]) bin++;
    counts[bin]++;
  }
  const tallest = Math.max(...counts), sides = edges.map(edge => Math.log1p(edge - 0.5));
  const span = at => edges[at] + 1 === edges[at + 1] ? number(edges[at]) : `${number(edges[at])} to ${number(edges[at + 1] - 1)}`;
  return {
    type: "bar", hoverinfo: "text",
    x: counts.map((_, at) => (sides[at] + sides[at + 1]) / 2),
    width: counts.map((_, at) => 0.9 * (sides[at + 1] - sides[at])),
    y: counts.map(count => count && Math.max(0.03, 0.85 * count / tallest)),
    hovertext: counts.map((count, at) => `${plural(count, `${name} shader`)}<br>${state.metric} ${span(at)}`),
  };
}

function mixOf(kind, counted) {
  if (kind === "Counters") return OPERATION_COUNTERS.map(name => [name, sum(counted, row => data.new[name][row])]);
  const totals = new Float64Array(data.opcodes.names.length);
  for (const row of counted) eachOpcode(row, (opcode, count) => totals[opcode] += count);
  return data.opcodes.names.map((name, opcode) => [name, data.opcodes.kinds[opcode] === kind ? totals[opcode] : 0]);
}

// Each kind of opcode is of one format. Counters are of both.
const isInMix = (kind, row) => kind === "Counters" || textOf("format", row) === data.opcodes.formats[kind];

function drawMix(counted) {
  const covered = kind => sum(counted, row => isInMix(kind, row));
  const kind = state.mix || (MIX_KINDS.toSorted((a, b) => covered(b) - covered(a)).find(covered) ?? "Counters");
  const mix = mixOf(kind, counted).filter(([, count]) => count).sort((a, b) => b[1] - a[1]);
  const total = sum(mix, ([, count]) => count), shown = mix.slice(0, MOST_OPCODES);
  const others = counted.filter(row => !isInMix(kind, row));
  byId("mix-kind").value = kind;
  byId("mix-note").textContent = !MIX_KINDS.length && mix.length ? "this scan was saved without opcodes"
    : mix.length > shown.length ? `the commonest ${shown.length} of ${mix.length}` : "";
  byId("mix-gap").textContent = !others.length ? ""
    : `Leaves out ${plural(others.length, `${textOf("format", others[0])?.toUpperCase() ?? "other"} shader`)}. Counters cover every format.`;
  const bars = {
    type: "bar", orientation: "h", marker: { color: colour("accent") }, hoverinfo: "text",
    x: shown.map(([, count]) => count), y: shown.map(([name]) => `${plotText(name)} `),
    text: shown.map(([, count]) => `${(100 * count / total).toFixed(1)}%`), textposition: "outside", cliponaxis: false,
    hovertext: shown.map(([name, count]) => `${plotText(name)}: ${number(count)}`),
  };
  return plot("mix", shown.length ? [bars] : [], {
    xaxis: axis({ range: [0, 1.2 * bars.x[0]], tickformat: "," }),
    yaxis: axis({ type: "category", showgrid: false, range: [MOST_OPCODES - 0.5, -0.5] }), bargap: 0.3,
  });
}
