// Which rows the whole page shows.

const LONGEST_SEARCH = 1000;
const SEARCHED = ["label", "was", "stage", "model", "error", ...data.hashes, ...data.hashes.map(hash => `old.${hash}`)];
const TESTED_TEXTS = ["name", "member", "stage", "status", "format", ...data.hashes];
const COMPARISONS = {
  "<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b,
  "=": (a, b) => a === b, "==": (a, b) => a === b, "!=": (a, b) => a !== b, "<>": (a, b) => a !== b,
};
// A test such as `new.insts > 1.05 * old.insts`, a quoted phrase, or a word.
const TERM = /([\w.]+)\s*(<>|[<>=!]=|[<>=])\s*('[^']*'|"[^"]*"|[\w.]+\s*\*\s*\S+|\d+(?: \d{3})+\b|\S+)|('[^']*'|"[^"]*")|\S+/g;
const SQL_WORD = /^(not|in|is|like|glob|between|[^\p{L}\p{N}])$/u;
const LOOKS_LIKE_A_TEST = /[<>=≤≥≠:!&|()*'"]|^(old|new)\./;

// macOS and Windows spell an accent differently.
const comparable = text => text.normalize("NFKC").toLowerCase().replaceAll("\\", "/");
const unquoted = text => text.replace(/^(['"])(.*)\1$/, "$2");
const bareHash = text => text.replace(/^0x(?=[\da-f]{8,}$)/, "");
let searchedTexts; // for each row, made at the first search

class NotUnderstood extends Error {}

// The rows in view, and why the search is not applied if it is not.
function filteredRows() {
  const tests = ["stage", "status"].filter(key => state[key]).map(key => row => textOf(key, row) === state[key]);
  const twin = data.twins[state.copies && rowOf(state.copies)];
  if (state.copies) tests.push(row => data.twins[row] === twin);
  const changed = new Set(groupOf(state.change)?.rows);
  if (state.change) tests.push(row => changed.has(row));
  if (state.folder) tests.push(row => PLACES[row].folder.startsWith(state.folder));
  let problem = "";
  try {
    tests.push(searchTest(comparable(state.search)));
  } catch (error) {
    if (!(error instanceof NotUnderstood)) throw error;
    problem = `The search is not applied. ${error.message}`;
  }
  return { rows: tests.reduce((rows, test) => rows.filter(test), ALL_ROWS), problem };
}

function searchTest(search) {
  if (search.length > LONGEST_SEARCH) throw new NotUnderstood(`It is longer than ${plural(LONGEST_SEARCH, "character")}.`);
  const groups = [[]];
  for (const term of search.matchAll(TERM)) {
    if (term[0] === "or") groups.push([]);
    else if (term[0] !== "and") groups.at(-1).push(termTest(...term));
  }
  const alternatives = groups.filter(tests => tests.length);
  return row => !alternatives.length || alternatives.some(tests => tests.every(test => test(row)));
}

function termTest(whole, field, operator, value, phrase) {
  if (phrase) return wordTest(unquoted(phrase));
  if (/^\w+_changed$/.test(whole)) [field, operator, value] = [whole, "=", "1"];
  if (SQL_WORD.test(whole)) throw new NotUnderstood(`${quoted(whole)} is not understood. To search for it, put it in quotes.`);
  if (!field && !LOOKS_LIKE_A_TEST.test(whole)) return wordTest(whole);
  try {
    if (!field) throw new NotUnderstood("a test reads like insts>1000, stage=pixel or new.insts > 1.05 * old.insts");
    return comparisonTest(field, operator, unquoted(value));
  } catch (error) {
    if (!(error instanceof NotUnderstood)) throw error;
    const test = wordTest(whole);
    if (ALL_ROWS.some(test)) return test; // permutations have names such as lights=4
    throw new NotUnderstood(`${quoted(whole)} is in no name, and is not understood: ${error.message}.`);
  }
}

function wordTest(word) {
  searchedTexts ??= ALL_ROWS.map(row => comparable(SEARCHED.map(column => textOf(column, row)).join("\n")));
  word = bareHash(word);
  return row => searchedTexts[row].includes(word);
}

// As in SQL, no test is true of a value that is missing.
function comparisonTest(field, operator, value) {
  const name = field.replace(/^new\./, ""), compare = COMPARISONS[operator];
  let sides;
  if (name === "model") {
    if (!/^\d\.\d\d?$/.test(value)) throw new NotUnderstood("a model is written as in 6.6");
    sides = [modelOf, () => version(value)];
  } else if (TESTED_TEXTS.includes(name)) {
    if (compare(0, 1) !== compare(1, 0)) throw new NotUnderstood(`${name} takes = or !=`);
    const known = data.choices[name];
    if (known && !known.includes(value)) throw new NotUnderstood(`${name} is one of ${known.join(", ")}`);
    sides = [row => bareHash(comparable(textOf(name, row) ?? "")), () => bareHash(value)];
  } else {
    sides = [figure(field), amount(value)];
  }
  return row => {
    const left = sides[0](row), right = sides[1](row);
    return left !== null && right !== null && compare(left, right);
  };
}

function figure(field) {
  const [, side = "new", metric] = field.match(/^(?:(old|new)\.)?(.*)/);
  if (!data[side]) throw new NotUnderstood("this page has no baseline");
  if (METRICS.includes(metric)) return row => valueOf(side, metric, row);
  if (FLAGS.includes(field)) return row => flagOf(field, row);
  if (field.endsWith("_changed")) throw new NotUnderstood(`the flags of this page are ${FLAGS.join(", ") || "none, as it compares no interfaces"}`);
  if (metric === "model" || TESTED_TEXTS.includes(metric)) throw new NotUnderstood(`${field} is no figure; text is tested as in stage=pixel`);
  const near = METRICS.filter(known => known.slice(0, 3) === metric.slice(0, 3));
  throw new NotUnderstood(`there is no counter ${metric}` + (near.length ? `; try ${near.join(", ")}` : "; Cost lists them"));
}

// A whole number as the page writes it, a figure, or a multiple of one. 1.000 is refused, since it may be a thousand.
function amount(text) {
  if (/^(\d+|\d{1,3}(,\d{3})+)$/.test(text)) return () => Number(text.replaceAll(",", ""));
  const [field, factor = "1", more] = text.split(/\s*\*\s*/).sort().reverse();
  if (more || !/^[a-z][\w.]*$/.test(field) || !/^\d+(\.\d+)?$/.test(factor)) {
    throw new NotUnderstood("a figure compares with a whole number such as 1000 or 1,000, or with one such as 1.05 * old.insts");
  }
  const read = figure(field);
  return row => read(row) === null ? null : factor * read(row);
}
