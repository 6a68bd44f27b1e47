// The panel that shows one shader.

function showDetails(row) {
  remember({ shader: addressOf(row) });
  drawDetails();
}

function drawDetails() {
  const dialog = byId("details");
  if (!state.shader) return dialog.close();
  const row = rowOf(state.shader);
  dialog.querySelector("h2").textContent = textOf("label", row);
  byId("details-body").replaceChildren(factsOf(row), ...copiesOf(row), ...countersOf(row), ...opcodesOf(row));
  if (!dialog.open) dialog.showModal();
  byId("details-body").scrollTop = 0;
}

function factsOf(row) {
  const texts = columns => columns.map(column => [column, textOf(column, row)]).filter(([, text]) => text);
  const facts = [
    ...texts([...(comparing ? ["status", "was"] : []), "error", "old.error", "cost_reason"]),
    ...data.interface.flatMap(({ changes, rows }) => rows.includes(row) ? changes.map(change => ["interface", change]) : []),
    ...texts(["stage", "model", "format", ...data.hashes.flatMap(hash => [hash, `old.${hash}`])]),
  ];
  if (data.offsets[row] > 0) facts.push(["offset", `0x${data.offsets[row].toString(16)}`]);
  return element("dl", "", ...facts.flatMap(([name, text]) => [element("dt", "", name), element("dd", "", text)]));
}

function copiesOf(row) {
  if (data.twins[row] === NULL) return [];
  const count = sum(data.twins, twin => twin === data.twins[row]);
  return [button(`List the ${number(count)} with identical ${data.twinsShare}`, () => showCopies(row))];
}

function countersOf(row) {
  const metrics = METRICS.filter(metric => SIDES.some(side => valueOf(side, metric, row)));
  const cellsOf = metric => [
    textCell(metric), ...SIDES.map(side => numberCell(valueOf(side, metric, row))),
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
