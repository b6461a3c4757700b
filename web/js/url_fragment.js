// The first part's points as text: "1,2" in an input field, and "#a=0,0&b=4,0&c=0,3&p=1,1" in the URL.
const POINT_NAMES = ["a", "b", "c", "p"];
const NUMBER = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

const quoteText = (text) => `“${text.length > 40 ? `${text.slice(0, 40)}…` : text}”`;

// The library is exact for these magnitudes.
const isInRange = (value) => Math.abs(value) >= 1e-100 && Math.abs(value) <= 1e100;

function parsePoint(name, text) {
  const tokens = text.replaceAll("−", "-").trim().replace(/^\((.*)\)$/, "$1").trim().split(/\s*,\s*|\s+/);
  if (tokens.length !== 2 || !tokens.every((token) => NUMBER.test(token)))
    throw new SyntaxError(`${name.toUpperCase()} is ${quoteText(text)}, but should be two numbers, such as 1.5,2.`);
  const outOfRange = tokens.find((token) => /^[^e]*[1-9]/i.test(token) && !isInRange(Number(token)));
  if (outOfRange)
    throw new SyntaxError(`${name.toUpperCase()} has ${quoteText(outOfRange)}, but a coordinate must be 0, or from 1e-100 to 1e100 in magnitude.`);
  return tokens.map(Number);
}

// Returns only the points that `hash` names.
function parseFragment(hash) {
  const points = {};
  for (const [key, text] of new URLSearchParams(hash.slice(1).replaceAll("+", "%2B"))) {
    const name = key.toLowerCase();
    if (!POINT_NAMES.includes(name)) throw new SyntaxError(`${quoteText(key)} is not one of a, b, c and p.`);
    if (name in points) throw new SyntaxError(`${name.toUpperCase()} is given twice.`);
    points[name] = parsePoint(name, text);
  }
  return points;
}

// Debounced, because browsers rate-limit replaceState.
let fragmentTimer;
function storeInFragment(points) {
  const hash = `#${POINT_NAMES.map((name) => `${name}=${points[name]}`).join("&")}`;
  clearTimeout(fragmentTimer);
  fragmentTimer = setTimeout(() => history.replaceState(null, "", hash), 200);
}
addEventListener("hashchange", () => clearTimeout(fragmentTimer));
