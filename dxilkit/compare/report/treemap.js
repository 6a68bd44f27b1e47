// Cost by folder and pack. Only the heaviest boxes are drawn; a click on a folder narrows the page to it.

const MOST_BOXES = 400;
const SMALLEST_SHARE = 1 / 2000;
const DEEPEST_FOLDER = 12;
const FULL_COLOUR_CHANGE = 0.1;
const HEADING_PIXELS = 20;
const LETTER_PIXELS = 7;

const PLACES = ALL_ROWS.map(placeOf);

// A shader's folder, as in `a/b/`, and its name in it. A pack is a folder, and so is a file with several shaders.
function placeOf(row) {
  const name = textOf("name", row) ?? "", within = textOf("within", row);
  const parts = [...name.split("/"), ...(within?.split("/") ?? [])];
  const depth = Math.min(parts.length - 1, DEEPEST_FOLDER);
  return { folder: [...parts.slice(0, depth), ""].join("/"), label: parts.slice(depth).join("/") };
}

function heaviestBoxes(counted) {
  const values = data.new[state.metric], boxes = new Map(), leaves = [];
  const emptyBox = (label, folder) => ({ label, parent: boxOf(folder), cost: 0, old: 0, change: 0, shaders: 0 });
  const boxOf = folder => {
    if (folder !== undefined && !boxes.has(folder)) {
      const [, above, label] = folder.match(/^(.*\/|)([^/]*)\/$/s) ?? [];
      boxes.set(folder, { folder, ...emptyBox(label, above) });
    }
    return boxes.get(folder);
  };
  for (const row of counted.filter(row => values[row] > 0)) {
    const change = changeOf(state.metric, row), cost = values[row];
    const leaf = { row, ...emptyBox(PLACES[row].label, PLACES[row].folder) };
    for (let box = leaf; box; box = box.parent) add(box, { cost, old: change === null ? 0 : cost - change, change, shaders: 1 }, 1);
    leaves.push(leaf);
  }
  // The sort is stable and a folder weighs at least what it holds, so parents stay ahead of their children.
  const least = SMALLEST_SHARE * boxes.get("")?.cost;
  const sorted = [...boxes.values(), ...leaves].filter(box => box.cost >= least).sort((a, b) => b.cost - a.cost);
  // The picture starts at the deepest folder that holds everything.
  const top = sorted.findLastIndex(box => box.row === undefined && box.shaders === leaves.length);
  if (sorted.length) sorted[top].parent = undefined;
  return sorted.slice(top, top + MOST_BOXES);
}

function add(box, other, sign) {
  for (const key of ["cost", "old", "change", "shaders"]) box[key] += sign * other[key];
}

// For each folder that is drawn with only some of its contents, one box for the rest.
function remainders(boxes) {
  return [...Map.groupBy(boxes.slice(1), box => box.parent)].flatMap(([parent, children]) => {
    const rest = { ...parent, parent };
    for (const child of children) add(rest, child, -1);
    return rest.shaders ? [{ ...rest, isRest: true, label: `+ ${number(rest.shaders)} smaller` }] : [];
  });
}

async function drawTreemap(counted) {
  const heaviest = heaviestBoxes(counted), boxes = [...heaviest, ...remainders(heaviest)];
  const ids = new Map(boxes.map((box, index) => [box, `box${index}`]));
  drawPath();
  const trace = {
    type: "treemap", branchvalues: "total", hoverinfo: "text", textinfo: "label", pathbar: { visible: false },
    ids: [...ids.values()], parents: boxes.map(box => ids.get(box.parent) ?? ""),
    labels: boxes.map(box => boxLabel(box, boxes[0].cost)), values: boxes.map(box => box.cost), hovertext: boxes.map(describeBox),
    textfont: { color: colour("text") }, tiling: { pad: 2 },
    marker: { colors: boxes.map(boxColour), line: { color: colour("card"), width: 1 }, pad: { t: HEADING_PIXELS, l: 3, r: 3, b: 3 } },
  };
  const chart = await plot("treemap", boxes.length ? [trace] : [], {
    margin: { l: 0, r: 0, t: 0, b: 0 }, uniformtext: { minsize: 11, mode: "hide" },
  });
  chart.removeAllListeners("plotly_treemapclick");
  chart.on("plotly_treemapclick", event => {
    const { row, folder } = boxes[event.points[0].pointNumber];
    if (row !== undefined) showDetails(row);
    else update({ folder });
    return false; // no zoom of plotly's own
  });
}

function describeBox(box) {
  const folder = plotLines(box.folder || "All shaders"), cost = `${number(box.cost)} ${state.metric}`;
  const lines = box.row !== undefined ? [plotLines(shortName(box.row)), cost]
    : box.isRest ? [`${number(box.shaders)} smaller of the ${plural(box.parent.shaders, "shader")} in`, folder, `${cost} of its ${number(box.parent.cost)}`]
    : [folder, `${cost} in ${plural(box.shaders, "shader")}`];
  return [...lines, ...(box.change ? [percent(relative(box.old, box.old + box.change))] : [])].join("<br>");
}

// The way up: a button for each folder above the one that the page is narrowed to.
function drawPath() {
  const parts = state.folder.match(/[^/]*\//g) ?? [];
  const step = (_, depth) => button(`↑ ${parts[depth - 1] ?? "All shaders"}`, () => update({ folder: parts.slice(0, depth).join("") }));
  byId("treemap-path").replaceChildren(...parts.map(step));
}

// Plotly hides a label that does not fit, so a shader's is broken to the width that its box would have if square.
function boxLabel(box, totalCost) {
  if (box.row === undefined) return plotText(box.parent ? box.label : box.folder || "All shaders");
  const { clientWidth, clientHeight } = byId("treemap");
  const side = Math.sqrt(clientWidth * (clientHeight - 3 * HEADING_PIXELS) * box.cost / totalCost);
  const width = Math.floor(0.85 * side / LETTER_PIXELS);
  if (width < 8) return "";
  const isLong = textOf("label", box.row).length > LONG_NAME;
  const name = isLong ? splitLabel(shortName(box.row))[1].replace(/\]$/, "") : box.label;
  const pieces = name.replace(/\.dxil$/, "").match(new RegExp(`.{1,${width}}$|.{3,${width - 1}}[_./ -]|.{1,${width}}`, "gu"));
  return pieces?.map(plotText).join("<br>") ?? "";
}

// With a baseline, by how much it changed. Without, a shader by its stage.
function boxColour(box) {
  if (!box.parent) return colour("card");
  if (box.change) {
    const strength = Math.min(1, Math.abs(relative(box.old, box.old + box.change)) / FULL_COLOUR_CHANGE);
    return blend(colour("neutral"), colour(trend(box.change)), 0.1 + 0.55 * Math.sqrt(strength));
  }
  if (comparing || box.row === undefined) return colour("neutral");
  return blend(colour("neutral"), stageColour(textOf("stage", box.row)), 0.55);
}

function blend(from, to, share) {
  const channel = (hex, at) => parseInt(hex.slice(at, at + 2), 16);
  return `rgb(${[1, 3, 5].map(at => Math.round(channel(from, at) * (1 - share) + channel(to, at) * share))})`;
}
