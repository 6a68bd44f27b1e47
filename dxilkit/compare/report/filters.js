// Which rows the whole page shows.

const state = {
  search: "", stage: "", status: "", metric: data.rank,
  scope: null, // { label, includes(row) }: a folder or a set of duplicates that was clicked
  sort: { key: comparing ? "change" : data.rank, descending: true },
};
const SEARCHED = ["label", "was", "hash", "stage", "model", "error"];
const COMPARISONS = {
  "<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b,
  "=": (a, b) => a === b, "==": (a, b) => a === b, "!=": (a, b) => a !== b,
};
const COMPARISON = /(?<!\S)(\w+)\s*([<>=!]=|[<>=])\s*(\d+)(?!\S)/g;
const comparable = text => text.toLowerCase().replaceAll("\\", "/");
let searchedTexts; // for each row, made at the first search

function filteredRows() {
  const tests = searchTests(comparable(state.search));
  for (const column of ["stage", "status"]) {
    if (state[column]) tests.push(row => textOf(column, row) === state[column]);
  }
  if (state.scope) tests.push(state.scope.includes);
  return tests.reduce((rows, test) => rows.filter(test), ALL_ROWS);
}

function searchTests(search) {
  const tests = [];
  const words = search.replace(COMPARISON, (whole, metric, operator, limit) => {
    if (!METRICS.includes(metric)) return whole; // permutations have names such as lights=4
    tests.push(row => hasFigure(metric, row) && COMPARISONS[operator](data.new[metric][row], Number(limit)));
    return " ";
  });
  return [...tests, ...words.split(/\s+/).filter(Boolean).map(wordTest)];
}

function wordTest(word) {
  searchedTexts ??= ALL_ROWS.map(row => comparable(SEARCHED.map(column => textOf(column, row)).join(" ")));
  return row => searchedTexts[row].includes(word);
}

function searchProblem(rows) {
  const unknown = [...state.search.toLowerCase().matchAll(COMPARISON)].find(match => !METRICS.includes(match[1]));
  return unknown && !rows.length ? `There is no counter ${unknown[1]}. The counters are ${METRICS.join(", ")}.` : "";
}
