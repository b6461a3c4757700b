// Part 1's status line and derivation. `formatted` has the coordinates of A, B, C and P as text.
const EDGES = ["BC", "CA", "AB"];

function describeLocation({ location, exactLocation }, negative) {
  const [kind, name = ""] = location.split("_");
  const texts = {
    inside: "P is inside",
    outside: `P is outside, beyond ${EDGES.filter((_, k) => negative[k]).join(" and ")}`,
    edge: `P is on edge ${name.toUpperCase()}`,
    vertex: `P is at vertex ${name.toUpperCase()}`,
    degenerate: "The triangle is degenerate",
  };
  return [texts[kind], location === exactLocation ? [] : [" ", createHtml("small", {}, "to within rounding")]];
}

// Shows a triangle's area as a cross product of its coordinates.
function explainCrossProduct(name, [origin, u, v], area) {
  const term = (point, i) => `(${point[i]} − ${parenthesizeNegative(origin[i])})`.replaceAll(" ", "\u202f");
  return createHtml("p", "detail", `${name} = ½ [${term(u, 0)}${term(v, 1)} − ${term(u, 1)}${term(v, 0)}]`,
    createHtml("span", "wide-only", ` = ${area}`));
}

const explainRatio = (k, texts, numbers, weight) =>
  createEquation(createWeightSymbol(CORNERS[k]), "=", createFraction(...texts, CORNERS[k]), "=",
    createFraction(...numbers, CORNERS[k]), "=", createCornerText(CORNERS[k], weight));

function explainAreas({ area, subAreas }, weights, formatted) {
  const corners = formatted.slice(0, 3), denominator = formatDecimal(area, area);
  const explainWeight = (subArea, k) => [
    explainRatio(k, [`area P${EDGES[k]}`, "area ABC"], [formatDecimal(subArea, area), denominator], weights[k]),
    explainCrossProduct(`P${EDGES[k]}`, [formatted[3], ...getOppositeEdge(corners, k)], formatDecimal(subArea, area)),
  ];
  return [
    subAreas.map(explainWeight),
    createNote("An area is positive if its corners run counterclockwise."),
    explainCrossProduct("ABC", corners, denominator),
  ];
}

function explainHeights({ pointHeights, cornerHeights }, weights) {
  const explainWeight = (denominator, k) =>
    explainRatio(k, [`P to ${EDGES[k]}`, `${CORNERS[k]} to ${EDGES[k]}`],
      [formatDecimal(pointHeights[k], denominator), formatDecimal(denominator, denominator)], weights[k]);
  return [
    cornerHeights.map(explainWeight),
    createNote("A sub-triangle shares its base with the whole triangle, so their areas are in the ratio of their heights: " +
      "P’s solid line over the corner’s dashed one. Beyond the base, a height is negative."),
  ];
}

function explainInterpolations({ alongAB, towardC }, weights) {
  if (Number.isNaN(alongAB))
    return createNote("The line from C through P is parallel to AB, so they never meet, and there is no Q to start from. " +
      "Areas and heights still work.");
  const s = () => createHtml("var", "B", "s"), t = () => createHtml("var", "C", "t");
  const [along, up] = [alongAB, towardC].map((value) => parenthesizeNegative(formatDecimal(value)));
  const product = (k, ...steps) => createEquation(createWeightSymbol(CORNERS[k]),
    ...steps.flatMap((step) => ["=", step]), "=", createCornerText(CORNERS[k], weights[k]));
  return [
    createNote("Go from A toward B as far as Q, and then from Q toward C as far as P."),
    createEquation("Q", "=", ["(1 − ", s(), ") A + ", s(), " B,"], "with", s(), "=",
      createCornerText("B", formatDecimal(alongAB))),
    createEquation("P", "=", ["(1 − ", t(), ") Q + ", t(), " C,"], "with", t(), "=",
      createCornerText("C", formatDecimal(towardC))),
    createNote("Substitute the first equation into the second, and collect each corner’s coefficient."),
    product(0, ["(1 − ", t(), ")(1 − ", s(), ")"], `(1 − ${up})(1 − ${along})`),
    product(1, ["(1 − ", t(), ") ", s()], `(1 − ${up}) ${along}`),
    product(2, t()),
  ];
}

const METHOD_TEXTS = { areas: explainAreas, heights: explainHeights, interpolations: explainInterpolations };

function showDerivation({ derivation, negative }, method, formatted, formatPoint) {
  // A triangle that is degenerate to within rounding has weights, but they are all rounding error.
  const isDegenerate = derivation.location === "degenerate", maskDegenerate = (value) => (isDegenerate ? NaN : value);
  const cards = createWeightCards(derivation.weights.map(maskDegenerate), negative);
  const weights = cards.map((card) => card.lastChild.textContent);
  const sum = createHtml("div", "weight P", createHtml("small", {}, "sum"),
    createHtml("b", { id: "sum" }, formatDecimal(maskDegenerate(derivation.sum))));
  announce(getElement("status"), describeLocation(derivation, negative));
  setChildren(getElement("weights"),
    [...intersperse(cards, "+"), "=", sum].map((term) => (term.length ? createHtml("span", {}, term) : term)));
  if (isDegenerate)
    return setChildren(getElement("derivation"),
      createNote("A, B and C lie on one line. The triangle’s area is 0, so there is nothing " +
      "to divide by, and P has no weights. Move a corner off the line."));
  const weightedCorners = weights.map((weight, k) =>
    createCornerText(CORNERS[k], `${parenthesizeNegative(weight)} ${CORNERS[k]}`));
  const isSumInexact = formatDecimal(derivation.sum) !== "1.000";
  setChildren(getElement("derivation"), METHOD_TEXTS[method](derivation, weights, formatted),
    isSumInexact ? createNote("These weights are so large that rounding error dominates their sum, which is really 1.") : [],
    createHtml("div", "closing", createEquation(...intersperse(weightedCorners, "+"),
      `= (${formatPoint(derivation.blended).join(", ")})`, "= P")));
}
