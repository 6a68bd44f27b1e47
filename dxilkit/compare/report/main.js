// The controls, and redrawing when they change.

const TYPING_PAUSE_MS = 150;
let view;

async function update(changes) {
  document.body.setAttribute("aria-busy", "true");
  Object.assign(state, changes);
  for (const id of ["stage", "status", "metric"]) byId(id).value = state[id];
  Object.assign(byId("scope"), { hidden: !state.scope, textContent: `× ${state.scope?.label}` });
  for (const label of document.querySelectorAll("[data-metric]")) label.textContent = state.metric;

  const rows = filteredRows(), counted = rows.filter(isCounted);
  const rated = counted.filter(row => hasFigure(state.metric, row)), compared = counted.filter(row => isCompared("insts", row));
  view = { rows, counted, rated, compared, duplicates: duplicatesAmong(counted) };
  byId("search-problem").textContent = searchProblem(rows);
  drawTiles(view);
  drawTotals(view);
  drawDuplicates(view.duplicates);
  drawShaders(rows);
  if (comparing) drawRegressions(view.compared);
  // Charts take longer, so the tables are painted first.
  await new Promise(painted => requestAnimationFrame(() => setTimeout(painted)));
  if (view.counted !== counted) return;
  await Promise.all([drawDistribution(rated), drawMix(counted), drawTreemap(rated), comparing && drawScatter(view.compared)]);
  if (view.counted === counted) document.body.setAttribute("aria-busy", "false");
}

async function narrow(changes) {
  await update(changes);
  byId("shaders").parentElement.scrollIntoView();
}

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  byId("theme").textContent = dark ? "Light theme" : "Dark theme";
  byId("theme").onclick = () => setTheme(!dark);
  return update({});
}

fillSelect("stage", choices("stage"), "all");
fillSelect("status", choices("status"), "all");
fillSelect("metric", METRICS);
byId("caveat").hidden = !METRICS.includes("est_cycles");
fillSelect("mix-kind", [...new Set(data.opcodes.kinds), "Counters"]);
byId("status").parentElement.hidden = choices("status").length < 2;

for (const id of ["stage", "status", "metric"]) byId(id).onchange = () => update({ [id]: byId(id).value });
byId("mix-kind").onchange = () => drawMix(view.counted);
if (comparing) {
  // Changes of a few percent cannot be told from the diagonal.
  const isLarge = row => Math.abs(ratioOf("insts", row)) > 0.25;
  byId("scatter-kind").value = ALL_ROWS.some(isLarge) ? "value" : "change";
  byId("scatter-kind").onchange = () => drawScatter(view.compared);
}
byId("scope").onclick = () => update({ scope: null });
byId("details").onclick = event => event.target === byId("details") && byId("details").close();

let typing;
byId("search").oninput = () => {
  document.body.setAttribute("aria-busy", "true");
  clearTimeout(typing);
  typing = setTimeout(() => update({ search: byId("search").value }), TYPING_PAUSE_MS);
};

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.onchange = () => setTheme(prefersDark.matches);
await setTheme(prefersDark.matches);
