// Long names, shortened by what tells nothing apart. What is left is wrapped, and never cut.

const LONG_NAME = 56;
const KEPT_START = 12;
const WORDS = { spaced: /(?<= )|(?=\]$)/, joined: /(?<=[_,+-])(?=\D)|(?=\]$|\.\w+$)/ };
const shortNames = new Map();
let families, shortFolders; // made for the first long name

// A label's folder or pack, and the rest.
function splitLabel(label) {
  const start = Math.max(label.lastIndexOf("/"), label.indexOf("[")) + 1;
  return [label.slice(0, start), label.slice(start)];
}

// Permutations of one shader are in one folder or pack, and their names start alike.
const familyOf = label => splitLabel(label)[0] + splitLabel(label)[1].match(/^\p{L}*/u)[0];

function shortName(row) {
  const label = textOf("label", row);
  if (label.length <= LONG_NAME) return label;
  families ??= Map.groupBy(new Set(data.text.label), familyOf);
  shortFolders ??= shortenFolders([...new Set(data.text.label.map(label => splitLabel(label)[0]))]);
  if (!shortNames.has(label)) shorten(families.get(familyOf(label)));
  return shortNames.get(label);
}

const ifDistinct = (short, whole) => new Set(short).size === whole.length ? short : whole;

// Without the folders that hold every shader, and with only the start of a long hash.
function shortenFolders(folders) {
  const [first, last] = [folders.sort()[0], folders.at(-1)];
  let end = 0;
  while (end < first.length && first[end] === last[end]) end++;
  const shared = first.slice(0, end).lastIndexOf("/") + 1;
  const below = folders.map(folder => (shared ? "…/" : "") + folder.slice(shared));
  const short = ifDistinct(below.map(folder => folder.replace(/([\da-f]{8})[\da-f]{24,}/gi, "$1…")), below);
  return new Map(folders.map((folder, at) => [folder, short[at]]));
}

// A run of words that the whole family has becomes an ellipsis.
function shorten(labels) {
  const rests = labels.map(label => splitLabel(label)[1]), folder = shortFolders.get(splitLabel(labels[0])[0]);
  const words = rests.map(rest => rest.split(rest.includes(" ") ? WORDS.spaced : WORDS.joined));
  const shared = words.reduce((found, own) => new Set(own.filter(word => found.has(word))), new Set(words[0]));
  const isKept = (own, at) => !shared.has(own[at]) || /^[.\]]/.test(own[at]) || own.slice(0, Math.min(at, KEPT_START)).join("").length < KEPT_START;
  const elided = words.map(own => own.map((word, at) => isKept(own, at) ? word : "\0").join("")
    .replace(/\0+/g, own[0].endsWith(" ") ? "… " : "…").replace("… ]", "…]"));
  const kept = labels.length > 1 ? ifDistinct(elided, rests) : rests;
  labels.forEach((label, at) => shortNames.set(label, folder + kept[at]));
}
