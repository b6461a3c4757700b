// HTML elements and number formatting. Strings only ever become text nodes, never markup.
const CORNERS = ["A", "B", "C", "D"];
const getElement = (id) => document.getElementById(id);

// `properties` is a class name, or an object of attributes.
function populateElement(element, properties, children) {
  const attributes = typeof properties === "string" ? { class: properties } : properties;
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat(Infinity));
  return element;
}

const createHtml = (tag, properties, ...children) =>
  populateElement(document.createElement(tag), properties, children);
const setChildren = (element, ...children) => element.replaceChildren(...children.flat(Infinity));

// Skips unchanged text, which a screen reader would repeat.
function announce(element, ...children) {
  const next = createHtml("span", {}, children);
  if (next.textContent !== element.textContent) setChildren(element, next);
}

const useMinusSign = (text) => text.replaceAll("-", "−");

// Uses three decimals, or exponent notation if `size` is too small or `value` too large.
function formatDecimal(value, size = Math.max(1, Math.abs(value))) {
  if (!Number.isFinite(value)) return "–";
  const isFixed = value === 0 || (Math.abs(size) >= 0.01 && Math.abs(value) < 1e5);
  return useMinusSign(isFixed ? value.toFixed(3).replace(/^-(?=0\.000)/, "") : value.toExponential(2));
}

// Uses at most `digits` significant digits, without trailing zeros.
const formatShortest = (value, digits = 12) => useMinusSign(String(Number(value.toPrecision(digits))));
const formatCount = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const parenthesizeNegative = (text) => (text.startsWith("−") ? `(${text})` : text);

const createCornerText = (corner, ...children) => createHtml("b", corner, children.length ? children : corner);
const createWeightSymbol = (corner, mark = "") => createHtml("var", corner, corner.toLowerCase() + mark);
const createVariable = (letter) => createHtml("var", {}, letter);
const createNote = (...children) => createHtml("p", "note", children);
const createSwatch = (color) => createHtml("span", { class: "swatch", style: `background: ${color}` });
const createEquation = (...terms) => createHtml("div", "equation", terms.map((term) => createHtml("span", {}, term)));
const createFraction = (above, below, corner = "") =>
  createHtml("span", `fraction ${corner}`, createHtml("span", {}, above), createHtml("span", {}, below));
const intersperse = (terms, sign) => terms.flatMap((term, k) => (k ? [sign, term] : [term]));

// "a + b + c" as three large numbers. A marked weight keeps its sign, however small it is.
function createWeightCards(weights, marked = []) {
  const card = (weight, k) =>
    createHtml("div", `weight ${CORNERS[k]} ${marked[k] ? "negative" : ""}`,
      createHtml("small", {}, createWeightSymbol(CORNERS[k])),
      createHtml("b", {}, marked[k] ? `−${formatDecimal(-weight)}` : formatDecimal(weight)));
  return weights.map(card);
}

function getPixelColor(image, column, row) {
  const offset = 4 * (row * image.width + column);
  return `rgb(${image.data.subarray(offset, offset + 3).join(", ")})`;
}
