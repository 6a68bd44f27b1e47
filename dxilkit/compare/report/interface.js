// Changes to bindings, layouts, signatures and thread groups. Those that the same shaders have are one group.

const LINES_OF_A_GROUP = 6;
const FLAGS = Object.keys(data.flags);
const flagOf = (flag, row) => data.flags[flag][row] === NULL ? null : data.flags[flag][row];
// A change is in one group only, so the first one names its group in the address.
const groupOf = change => data.interface.find(group => group.changes[0] === change);

function interfaceNote(row) {
  const parts = FLAGS.filter(flag => flag !== "interface_changed" && flagOf(flag, row));
  return parts.length && `${parts.map(flag => flag.replace("_changed", "")).join(" and ")} changed`;
}

function drawInterface(compared) {
  const inView = new Set(compared), unknown = sum(compared, row => FLAGS.some(flag => flagOf(flag, row) === null));
  const groups = data.interface.map(({ changes, rows }) => ({ changes, rows: rows.filter(row => inView.has(row)) }))
    .filter(({ rows }) => rows.length).sort((a, b) => b.rows.length - a.rows.length);
  const cellsOf = ({ changes, rows }) => {
    const more = changes.length - LINES_OF_A_GROUP, example = shortName(rows[0]);
    const lines = [...changes.slice(0, LINES_OF_A_GROUP), ...(more > 0 ? [`and ${number(more)} more, in a shader's details`] : [])];
    const where = element("small", "", rows.length > 1 ? `such as ${example}` : example);
    return [element("td", "", ...lines.map(line => element("div", "", line)), where), numberCell(rows.length)];
  };
  byId("interface-note").textContent = unknown ? `${plural(unknown, "shader")} not fully compared: reflection is stripped or damaged`
    : groups.length > LONGEST_LIST ? listed(groups.length, "group") : "";
  const made = table(["change", "shaders"], groups.slice(0, LONGEST_LIST), cellsOf, ({ changes }) => narrow({ change: changes[0] }));
  showTable("interface", made, FLAGS.length ? "None in the shaders in view" : "Not compared: a side was saved without --columns interface");
}
