// The controls, and redrawing when they change.

const TYPING_PAUSE_MS = 150;
let view, typing;

function update(changes) {
  remember({ page: "1", ...changes });
  return draw();
}

// The table goes back to its default order, which is by the cost.
const pickMetric = metric => update({ metric, sort: "", order: "" });

async function draw() {
  document.body.setAttribute("aria-busy", "true");
  for (const id of ["stage", "status", "metric"]) byId(id).value = state[id];
  for (const label of document.querySelectorAll("[data-metric]")) label.textContent = state.metric;
  drawScopes();

  const { rows, problem } = filteredRows(), counted = rows.filter(isCounted);
  const rated = counted.filter(row => hasFigure(state.metric, row)), compared = counted.filter(row => isCompared("insts", row));
  view = { rows, counted, rated, compared, duplicates: duplicatesAmong(counted) };
  byId("search-problem").textContent = problem;
  byId("search").setAttribute("aria-invalid", problem !== "");
  drawTiles(view);
  drawTotals(view);
  drawDuplicates(view.duplicates);
  drawShaders(rows);
  drawDetails();
  if (comparing) drawRegressions(compared);
  if (comparing) drawInterface(compared);
  // Charts take longer, so the tables are painted first.
  await new Promise(painted => requestAnimationFrame(() => setTimeout(painted)));
  if (view.counted !== counted) return;
  await Promise.all([drawDistribution(rated), drawMix(counted), drawTreemap(rated), comparing && drawScatter(compared)]);
  if (view.counted === counted && !typing) document.body.setAttribute("aria-busy", "false");
}

// A button to undo each click that narrowed the page.
function drawScopes() {
  const labels = { folder: state.folder, change: state.change, copies: state.copies && `copies of ${shortName(rowOf(state.copies))}` };
  const narrowed = Object.keys(labels).filter(key => state[key]);
  byId("scope").replaceChildren(...narrowed.map(key => button(`× ${labels[key]}`, () => update({ [key]: "" }))));
}

async function narrow(changes) {
  await update({ ...changes, shader: "" });
  byId("shaders").parentElement.scrollIntoView();
}

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  byId("theme").textContent = dark ? "Light theme" : "Dark theme";
  byId("theme").onclick = () => changeTheme(!dark);
}

function changeTheme(dark) {
  setTheme(dark);
  draw();
}

function openAddress() {
  typing = clearTimeout(typing);
  readAddress();
  byId("search").value = state.search;
  return draw();
}

fillSelect("stage", choices("stage"), "all");
fillSelect("status", choices("status"), "all");
fillSelect("metric", METRICS);
byId("caveat").hidden = !METRICS.includes("est_cycles");
fillSelect("mix-kind", [...MIX_KINDS, "Counters"]);
byId("status").parentElement.hidden = choices("status").length < 2;

for (const id of ["stage", "status"]) byId(id).onchange = () => update({ [id]: byId(id).value });
byId("metric").onchange = () => pickMetric(byId("metric").value);
for (const key of comparing ? ["mix", "scatter"] : ["mix"]) {
  byId(`${key}-kind`).onchange = event => update({ [key]: event.target.value, page: state.page });
}
byId("details").onclick = event => event.target === byId("details") && byId("details").close();
byId("details").onclose = () => byId("details").open || remember({ shader: "" });
byId("search").oninput = () => {
  document.body.setAttribute("aria-busy", "true");
  clearTimeout(typing);
  typing = setTimeout(() => {
    typing = undefined;
    update({ search: byId("search").value });
  }, TYPING_PAUSE_MS);
};
addEventListener("hashchange", openAddress);

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.onchange = () => changeTheme(prefersDark.matches);
setTheme(prefersDark.matches);
await openAddress();
