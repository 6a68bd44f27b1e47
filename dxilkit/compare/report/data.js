// The columns that page.py packed, and what follows from them. A shader is a row number.

const NULL = -1;
const ARRAYS = { int8: Int8Array, int16: Int16Array, int32: Int32Array, float64: Float64Array };

async function unpack(base64) {
  const text = atob(base64);
  const packed = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) packed[at] = text.charCodeAt(at);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  const bytes = await new Response(stream).arrayBuffer();
  const end = 4 + new DataView(bytes).getUint32(0, true);
  const { text: texts, ...rest } = JSON.parse(new TextDecoder().decode(bytes.slice(4, end)));
  const revive = (_, value) => value?.array ? new ARRAYS[value.array](bytes.slice(end + value.start, end + value.end)) : value;
  return { text: texts, ...JSON.parse(JSON.stringify(rest), revive) }; // reviving every name too would take seconds
}

const data = await unpack(document.getElementById("data").textContent);
const comparing = data.old !== null;
const SIDES = comparing ? ["old", "new"] : ["new"];
const METRICS = Object.keys(data.new);
const ALL_ROWS = Array.from(data.new.insts.keys());

const textOf = (column, row) => data.text[column]?.[row] ?? null;
const choices = column => [...new Set(data.text[column])].filter(Boolean).sort();
const isCounted = row => data.new.insts[row] !== NULL;
// A shader that was counted may still have no estimate.
const hasFigure = (metric, row) => data.new[metric][row] !== NULL;
const isCompared = (metric, row) => comparing && hasFigure(metric, row) && data.old[metric][row] !== NULL;
const changeOf = (metric, row) => isCompared(metric, row) ? data.new[metric][row] - data.old[metric][row] : null;
const ratioOf = (metric, row) => isCompared(metric, row) ? relative(data.old[metric][row], data.new[metric][row]) : null;
const relative = (before, after) => after === before ? 0 : (after - before) / before;
const valueOf = (side, metric, row) => data[side][metric][row] === NULL ? null : data[side][metric][row];
// Model 6.10 is above 6.9.
const version = model => model.replace(/\.(\d)$/, ".0$1");
const modelOf = row => textOf("model", row) && version(textOf("model", row));

function sum(rows, value) {
  let total = 0;
  for (const row of rows) total += value(row);
  return total;
}

// Calls visit(opcode, count) for each opcode of a shader. An opcode indexes data.opcodes.names.
function eachOpcode(row, visit) {
  const { starts, codes, counts } = data.opcodes;
  for (let at = starts[row]; at < starts[row + 1]; at++) visit(codes[at], counts[at]);
}

// Lists of the shaders that have the same code, with the bytes that all but the smallest waste.
function duplicatesAmong(rows) {
  const groups = [...Map.groupBy(rows.filter(row => data.twins[row] !== NULL), row => data.twins[row]).values()];
  const size = row => data.new.size[row];
  const smallest = copies => copies.reduce((least, row) => Math.min(least, size(row)), Infinity);
  return groups
    .filter(copies => copies.length > 1)
    .map(copies => ({ copies, wasted: sum(copies, size) - smallest(copies) }))
    .sort((a, b) => b.wasted - a.wasted);
}

function totalsOf(metric, compared) {
  const totals = { shaders: 0, old: 0, new: 0, helped: 0, hurt: 0 };
  const before = data.old[metric], after = data.new[metric];
  for (const row of compared) {
    if (!isCompared(metric, row)) continue;
    totals.shaders++;
    totals.old += before[row];
    totals.new += after[row];
    totals.helped += after[row] < before[row];
    totals.hurt += after[row] > before[row];
  }
  return totals;
}
