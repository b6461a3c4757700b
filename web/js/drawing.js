// SVG elements, in CSS pixels. Points are [x, y]. The arithmetic here only positions elements:
// no result of it is displayed.
const createSvg = (tag, properties, ...children) =>
  populateElement(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);

const createLine = (style, ...points) => createSvg("polyline", { class: style, points: points.join(" ") });
const createPolygon = (style, ...points) => createSvg("polygon", { class: style, points: points.join(" ") });
const createCircle = (style, [cx, cy], r) => createSvg("circle", { class: style, cx, cy, r });
const createLabel = (style, [x, y], text) => createSvg("text", { class: style, x, y }, text);
const createRectangle = (style, [x, y], width, height, extra) =>
  createSvg("rect", { class: style, x, y, width, height, ...extra });

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const getDistance = (p, q) => Math.hypot(q[0] - p[0], q[1] - p[1]);
const getCentroid = (...points) =>
  [0, 1].map((i) => points.reduce((sum, point) => sum + point[i], 0) / points.length);
const splitRows = (numbers, width) =>
  Array.from({ length: numbers.length / width }, (_, k) => numbers.slice(k * width, (k + 1) * width));

// Returns the point at `distance` from `from` toward `to`, or below it if they coincide.
function moveToward(from, to, distance) {
  const length = getDistance(from, to);
  if (length < 1e-6) return [from[0], from[1] + distance];
  return from.map((start, i) => start + ((to[i] - start) * distance) / length);
}

// Labels each corner on the side away from the centroid.
const drawCornerLabels = (points, distance) =>
  points.map((point, k) =>
    createLabel(`name ${CORNERS[k]}`, moveToward(point, getCentroid(...points), -distance), CORNERS[k]));

const drawProbeRing = (point) => [createCircle("probe-halo", point, 7), createCircle("probe", point, 7)];

// Fits `points` into a `width` by `height` viewport. `direction` is -1 if y points up.
function fitView(points, width, height, margin, direction) {
  const ranges = [0, 1].map((i) => points.map((point) => point[i]));
  const center = ranges.map((values) => (Math.min(...values) + Math.max(...values)) / 2);
  const spans = ranges.map((values) => Math.max(...values) - Math.min(...values));
  const size = Math.max(...center.map(Math.abs));
  const fittedUnit = Math.max(spans[0] / (width - 2 * margin), spans[1] / (height - 2 * margin));
  const unit = Math.max(fittedUnit || (size || 1) / 100, size * 1e-15); // world units per pixel
  return {
    width, height, unit,
    toScreen: ([x, y]) =>
      [width / 2 + (x - center[0]) / unit, height / 2 + (direction * (y - center[1])) / unit],
    toWorld: ([x, y]) =>
      [center[0] + (x - width / 2) * unit, center[1] + direction * (y - height / 2) * unit],
  };
}
