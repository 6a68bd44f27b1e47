// What the page shows, and its copy in the address. A value that is not in the address is the default.

const DEFAULTS = {
  search: "", stage: "", status: "", metric: data.rank,
  folder: "", copies: "", change: "", // the page is narrowed to a folder, a shader's duplicates or an interface change
  sort: "", order: "", page: "1", mix: "", scatter: "", shader: "", // `shader` has its details open
};
const state = { ...DEFAULTS };

const isOption = id => value => [...byId(id).options].some(option => option.value === value);
const IS_VALID = {
  search: () => true,
  stage: isOption("stage"), status: isOption("status"), metric: isOption("metric"), mix: isOption("mix-kind"),
  scatter: value => comparing && isOption("scatter-kind")(value),
  folder: value => value.endsWith("/") && PLACES.some(place => place.folder.startsWith(value)),
  copies: value => (data.twins[rowOf(value)] ?? NULL) !== NULL,
  change: value => groupOf(value),
  sort: value => shaderColumns().some(column => column.key === value),
  order: value => value === "ascending" || value === "descending",
  page: value => /^[1-9]\d{0,8}$/.test(value),
  shader: value => rowOf(value) >= 0,
};

// A shader is addressed by name, so that the address also fits the next build's page. Namesakes are numbered.
function addressOf(row) {
  const label = textOf("label", row), earlier = sum(data.text.label.slice(0, row), other => other === label);
  return earlier ? `${label}\t${earlier}` : label;
}

function rowOf(address) {
  const [label, earlier = 0] = address.split("\t");
  return ALL_ROWS.filter(row => textOf("label", row) === label)[Number(earlier)];
}

// Anyone can write an address, so what this page cannot show is reported and left out.
function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const refused = [...given.keys()].filter(key => !Object.hasOwn(DEFAULTS, key));
  Object.assign(state, DEFAULTS);
  for (const key of Object.keys(DEFAULTS).filter(key => given.get(key))) {
    if (IS_VALID[key](given.get(key))) state[key] = given.get(key);
    else refused.push(key);
  }
  const shown = refused.slice(0, 5).map(key => quoted(`${key}=${given.get(key)}`)).join(", ");
  byId("address-problem").textContent = shown && `This page has nothing for ${shown} in its address, so that is left out.`;
}

// Each step gets a place in the browser's history, except that typing goes on in the place where it began.
function remember(changes) {
  const before = { ...state }, address = new URL(location), typing = "search" in changes;
  Object.assign(state, changes);
  if (Object.keys(changes).every(key => before[key] === state[key])) return;
  address.hash = new URLSearchParams(Object.entries(state).filter(([key, value]) => value !== DEFAULTS[key]));
  history[typing && history.state?.typing ? "replaceState" : "pushState"]({ typing }, "", address);
  byId("address-problem").textContent = "";
}
