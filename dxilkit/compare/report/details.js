// The panel that shows one shader.

function showDetails(row) {
  const dialog = byId("details");
  dialog.querySelector("h2").textContent = textOf("label", row);
  byId("details-body").replaceChildren(factsOf(row), ...copiesOf(row), ...countersOf(row), ...opcodesOf(row));
  dialog.showModal();
  dialog.scrollTop = 0;
}

function factsOf(row) {
  const columns = [...(comparing ? ["status", "was"] : []), "error", "cost_reason", "stage", "model", "format", "hash"];
  const facts = columns.map(column => [column, textOf(column, row)]).filter(([, text]) => text);
  if (data.offsets[row] > 0) facts.push(["offset", `0x${data.offsets[row].toString(16)}`]);
  return element("dl", "", ...facts.flatMap(([name, text]) => [element("dt", "", name), element("dd", "", text)]));
}

function copiesOf(row) {
  if (data.twins[row] === NULL) return [];
  const count = sum(data.twins, twin => twin === data.twins[row]);
  return [clickable(element("button", "", `List the ${number(count)} with identical ${data.twinsShare}`), () => {
    byId("details").close();
    showCopies(row);
  })];
}

function countersOf(row) {
  const sides = comparing ? ["old", "new"] : ["new"];
  const metrics = METRICS.filter(metric => sides.some(side => valueOf(side, metric, row)));
  const cellsOf = metric => [
    textCell(metric), ...sides.map(side => numberCell(valueOf(side, metric, row))),
    ...(comparing ? [changeCell(changeOf(metric, row)), ratioCell(ratioOf(metric, row))] : []),
  ];
  const headings = comparing ? ["counter", "old", "new", "change", "%"] : ["counter", "value"];
  return metrics.length ? [element("h3", "", "Counters"), table(headings, metrics, cellsOf)] : [];
}

function opcodesOf(row) {
  const found = [];
  eachOpcode(row, (opcode, count) => found.push({ opcode, count }));
  found.sort((a, b) => b.count - a.count);
  const cellsOf = ({ opcode, count }) => [textCell(data.opcodes.names[opcode]), numberCell(count)];
  return [...Map.groupBy(found, ({ opcode }) => data.opcodes.kinds[opcode])].flatMap(([kind, items]) =>
    [element("h3", "", kind), table(["opcode", "count"], items, cellsOf)]);
}
