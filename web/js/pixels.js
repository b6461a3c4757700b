// Part 2: which of the triangles ABC and BCD covers each pixel, and why.
const PRESETS = {
  plain: { corners: [[1, 3], [9, 1], [3, 8], [11, 6]], pixel: [4, 3] },
  slanted: { corners: [[1, 1], [9.5, 1.5], [3.5, 7.5], [11, 8]], pixel: [6, 4] },
  level: { corners: [[5, 0], [11.5, 4.5], [0.5, 4.5], [7, 9]], pixel: [6, 4] },
  overhang: { corners: [[-0.5, 3.5], [7, -0.5], [4.5, 7], [12.5, 9.5]], pixel: [3, 3] },
};
const GRID = [12, 9], GRID_MARGIN = 1.5;

function describeEdgeTest({ edges, passes, topLeft, snapped, twiceArea }, k) {
  if (twiceArea === 0) return "no inside";
  if (edges[k] !== 0) return passes[k] ? "✓ inside" : "✗ outside";
  if (!topLeft[k]) return "✗ on it, not top or left";
  const [from, to] = getOppositeEdge(splitRows(snapped, 2), k);
  return `✓ on it, a ${from[1] === to[1] ? "top" : "left"} edge`;
}

function createEdgeTable(coverage, face) {
  const corners = CORNERS.slice(face, face + 3);
  const edgeRow = (value, k) =>
    createHtml("tr", value === 0 ? "tied" : coverage.passes[k] ? "" : "fails",
      createHtml("th", corners[k], `edge ${getOppositeEdge(corners, k).join("")}`),
      createHtml("td", "number",
        value !== 0 && Math.abs(value) < 0.001 ? formatShortest(value, 1) : formatDecimal(value)),
      createHtml("td", {}, describeEdgeTest(coverage, k)));
  const outcome = coverage.twiceArea === 0 ? "has no area" : coverage.covered ? "covers it" : "misses it";
  return createHtml("table", {},
    createHtml("caption", {}, drawLegendKey(face), FACE_NAMES[face], createHtml("small", {}, ` ${outcome}`)),
    coverage.edges.map(edgeRow));
}

function explainColor({ face, weights }, coverages, color) {
  if (face < 0) return createNote("Neither triangle passes all three tests, so the pixel keeps the background.");
  const palette = (corner) => [createSwatch(`var(--${corner})`), " "];
  const terms = weights.map((weight, k) => [palette(CORNERS[face + k]),
    createCornerText(CORNERS[face + k], `${formatDecimal(weight)} ${CORNERS[face + k]}`)]);
  const overlapping = coverages.every(({ covered }) => covered);
  return [
    createNote(overlapping ? "They overlap here at the same depth, so the first one wins. " : "",
      `Divide ${FACE_NAMES[face]}’s edge functions by their sum, ${formatDecimal(coverages[face].twiceArea)}, ` +
      "to get the weights, which interpolate the corners’ colors in linear light:"),
    createEquation(...intersperse(terms, "+")),
    createEquation("=", createSwatch(color), color),
  ];
}

function initPixels(bary) {
  const part = getElement("pixels"), figure = getElement("pixels-figure");
  const probe = new Probe(GRID, [0, 0], draw, GRID_MARGIN);
  let corners, raster, boxFace = 0;
  const getCoverages = (position) => [0, 1].map((face) => bary.get_coverage(face, ...position));

  function draw() {
    const { pixel } = probe, hit = bary.get_pixel_hit(...pixel), coverages = getCoverages(pixel);
    if (hit.face >= 0) boxFace = hit.face;
    const scene = { ...raster, corners, pixel, box: coverages[boxFace].box, width: GRID[0],
      blend: getControl(part, "blend").checked };
    setChildren(figure.firstChild, drawPixels(scene, probe.toFigure, probe.cell));
    corners.forEach((corner, k) => positionHandle[k](probe.toFigure(corner), corner.join(", ")));
    announce(getElement("pixel-status"), `Pixel (${pixel.join(", ")}) `,
      hit.face < 0 ? "is empty" : `belongs to ${FACE_NAMES[hit.face]}`,
      coverages.some(isTied) ? [" ", createHtml("small", {}, "by the top-left rule")] : []);
    setChildren(getElement("pixels-legend"), createPixelsLegend(boxFace));
    setChildren(getElement("pixel-tests"), coverages.map(createEdgeTable));
    setChildren(getElement("pixel-color"), explainColor(hit, coverages, raster.colors[pixel[1] * GRID[0] + pixel[0]]));
  }

  function rasterize() {
    corners.forEach((corner, k) => bary.set_corner(k, ...corner));
    const { image, faceIndices } = bary.draw_pixels();
    const positions = faceIndices.map((_, k) => [k % GRID[0], Math.floor(k / GRID[0])]);
    const colors = positions.map((position) => getPixelColor(image, ...position));
    raster = { faceIndices, colors, ties: positions.map((position) => getCoverages(position).some(isTied)) };
    draw();
  }

  const stepsPerPixel = () => (getControl(part, "halves").checked ? 2 : 100);
  function moveCorner(k, point) {
    const steps = stepsPerPixel();
    corners[k] = point.map((value, i) => clamp(Math.round(value * steps) / steps, -1, GRID[i] + 1));
    rasterize();
  }

  function usePreset(name) {
    corners = [...PRESETS[name].corners];
    rasterize();
    probe.selectPixel(PRESETS[name].pixel);
  }

  const positionHandle = CORNERS.map((name, k) =>
    addHandle(figure, name, {
      drag: (position) => moveCorner(k, probe.toImage(position)),
      step: (delta, isLongStep) =>
        moveCorner(k, corners[k].map((from, i) => from + delta[i] / (isLongStep ? 1 : stepsPerPixel()))),
    }));
  probe.attachToFigure(figure);
  onArrows(figure, (delta) => probe.step(delta, 1));
  for (const button of part.querySelectorAll("[data-preset]"))
    button.addEventListener("click", () => usePreset(button.dataset.preset));
  getControl(part, "blend").addEventListener("change", draw);
  usePreset("plain");
  onResize(figure, draw);
}
