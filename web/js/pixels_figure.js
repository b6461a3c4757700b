// Part 2's figure. A scene has each pixel's color, face index and top-left tie flag.
const FACE_NAMES = ["ABC", "BCD"], FACE_STYLES = ["first", "second"];

function drawCenterMarker(faceIndex, [x, y], cell) {
  const r = Math.max(3, cell / 10);
  if (faceIndex < 0) return createCircle("center", [x, y], r / 2);
  if (faceIndex === 0) return createCircle("center first", [x, y], r);
  return createPolygon("center second", [x - 1.3 * r, y], [x, y - 1.3 * r], [x + 1.3 * r, y], [x, y + 1.3 * r]);
}

const drawTieRing = (position, cell) =>
  [createCircle("halo", position, 0.28 * cell), createCircle("tie", position, 0.28 * cell)];

// Whether the center is exactly on the triangle's outline.
const isTied = ({ edges, twiceArea }) => twiceArea > 0 && Math.min(...edges) === 0;

const drawCell = (faceIndex, position, size, extra) =>
  createRectangle(`cell ${FACE_STYLES[faceIndex] ?? ""}`, position, size, size, extra);

function drawLegendKey(faceIndex, ...extra) {
  const marks = faceIndex === undefined ? [] : [drawCell(faceIndex, [0, 0], 20, { rx: 4 }),
    drawCenterMarker(faceIndex, [10, 10], 36)];
  return createSvg("svg", { class: "key", "aria-hidden": true }, marks, extra);
}

const createPixelsLegend = (face) => [
  ...FACE_NAMES.map((name, faceIndex) => [drawLegendKey(faceIndex), `covered by ${name}`]),
  [drawLegendKey(undefined, createCircle("tie", [10, 10], 7)), "exactly on an edge"],
  [drawLegendKey(undefined, createRectangle("box", [2, 2], 16, 16)), `${FACE_NAMES[face]}’s bounding box`],
].map((entry) => createHtml("span", {}, entry));

function drawBoundingBox([left, top, right, bottom], toFigure, cell) {
  if (left > right || top > bottom) return [];
  const size = [(right + 1 - left) * cell, (bottom + 1 - top) * cell];
  return ["halo", "box"].map((style) => createRectangle(style, toFigure([left, top]), ...size));
}

function drawPixels({ colors, faceIndices, ties, corners, box, pixel, width, blend }, toFigure, cell) {
  const positions = faceIndices.map((_, k) => [k % width, Math.floor(k / width)]);
  const centers = positions.map(([x, y]) => toFigure([x + 0.5, y + 0.5]));
  const getFillStyle = (k) => (blend && faceIndices[k] >= 0 ? { style: `fill: ${colors[k]}` } : {});
  const outline = (style) => [0, 1].map((face) => createPolygon(style, ...corners.slice(face, face + 3).map(toFigure)));
  const height = faceIndices.length / width;
  const ticks = (count, position) =>
    Array.from({ length: count }, (_, k) => createLabel("tick", toFigure(position(k + 0.5)), k));
  return [
    ticks(width, (x) => [x, -0.35]), ticks(height, (y) => [-0.4, y]),
    positions.map((position, k) => drawCell(faceIndices[k], toFigure(position), cell, getFillStyle(k))),
    createRectangle("screen", toFigure([0, 0]), width * cell, height * cell),
    drawBoundingBox(box, toFigure, cell), outline("halo"), outline("outline"),
    centers.map((center, k) => [ties[k] ? drawTieRing(center, cell) : [],
      drawCenterMarker(faceIndices[k], center, cell)]),
    ["probe-halo", "probe"].map((style) => createRectangle(style, toFigure(pixel), cell, cell, { rx: 3 })),
    drawCornerLabels(corners.map(toFigure), Math.min(24, cell * 0.85)),
  ];
}
