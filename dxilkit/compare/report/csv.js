// The rows in view as a file for a spreadsheet.

const FORMULA = /^\s*[=+\-@'#]/;
const PART_OF_A_VALUE = /(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*|true|false|[ap]m|e/gi;

// An apostrophe keeps a spreadsheet from running text, as in a saved scan, or from reading 6.10, 12e345 or MAR1 as a value.
function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  const text = FORMULA.test(value) || !/\p{L}/u.test(value.replace(PART_OF_A_VALUE, "")) ? `'${value}` : value;
  return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function saveCsv(rows) {
  const text = name => [name, row => textOf(name, row)];
  const figures = metric => SIDES.map(side => [comparing ? `${side}_${metric}` : metric, row => valueOf(side, metric, row)]);
  const columns = [
    text("name"), text("member"), ["offset", row => data.offsets[row] === NULL ? null : data.offsets[row]],
    ...["stage", "model", "format", ...(comparing ? ["status", "was"] : [])].map(text),
    ...METRICS.flatMap(figures), ...FLAGS.map(flag => [flag, row => flagOf(flag, row)]),
    ...[...data.hashes, "error"].map(text),
  ];
  const lines = [columns.map(([name]) => name), ...rows.map(row => columns.map(([, read]) => csvCell(read(row))).join())];
  // Excel needs the byte order mark to read UTF-8.
  const href = URL.createObjectURL(new Blob(["\ufeff", lines.join("\r\n"), "\r\n"], { type: "text/csv" }));
  Object.assign(element("a"), { href, download: "shaders.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
