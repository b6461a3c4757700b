// Part 1's figure. A scene has the screen positions of the corners, p and q, and the derivation.
const getOppositeEdge = (corners, k) => [corners[(k + 1) % 3], corners[(k + 2) % 3]];

// Rounds up to 1, 2 or 5 times a power of ten.
function roundUp(minimum) {
  const power = Math.floor(Math.log10(minimum));
  return [1, 2, 5, 10].map((digit) => Number(`${digit}e${power}`)).find((step) => step >= minimum);
}

const getGridStep = (view) => roundUp(44 * view.unit);

function drawGrid(view) {
  const step = getGridStep(view), low = view.toWorld([0, view.height]), size = [view.width, view.height];
  const lines = [], ticks = [];
  for (const axis of [0, 1]) {
    let lastLabelEnd = -Infinity;
    for (let k = 0; k < (size[axis] * view.unit) / step; k++) {
      const value = (Math.ceil(low[axis] / step) + k) * step, text = formatShortest(value, 15);
      const offset = view.toScreen([value, value])[axis];
      lines.push(axis ? createLine("grid", [0, offset], [size[0], offset]) : createLine("grid", [offset, 0],
        [offset, size[1]]));
      if (axis && offset > 12 && offset < size[1] - 26) ticks.push(createLabel("tick side", [6, offset], text));
      const clearance = 4 * text.length + 8;
      if (axis || offset - clearance < Math.max(lastLabelEnd, 8) || offset + clearance > size[0]) continue;
      ticks.push(createLabel("tick", [offset, size[1] - 11], text));
      lastLabelEnd = offset + clearance;
    }
  }
  return [lines, ticks];
}

function createHatchPattern(corner) {
  const size = { width: 7, height: 7, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" };
  return createSvg("pattern", { id: `hatch-${corner}`, ...size }, createLine(`hatch ${corner}`, [3, 0], [3, 7]));
}

function drawWeightLabel([x, y], text) {
  const width = 8.5 * text.length + 12;
  return [createRectangle("tag", [x - width / 2, y - 12], width, 24, { rx: 12 }),
    createLabel("weight-label", [x, y], text)];
}

// Projects `point` onto an edge's line.
function projectOntoEdge(point, [from, to]) {
  const along = (point[0] - from[0]) * (to[0] - from[0]) + (point[1] - from[1]) * (to[1] - from[1]);
  return moveToward(from, to, along / (getDistance(from, to) || 1));
}

function drawAreas({ corners, p, derivation, negative }) {
  const subTriangles = corners.map((_, k) => [p, ...getOppositeEdge(corners, k)]);
  const hasSpaceForLabel = (subTriangle) => subTriangle.every((point, k) =>
    getDistance(point, projectOntoEdge(point, getOppositeEdge(subTriangle, k))) > 48);
  const subTriangle = (k) => createPolygon(`sub-triangle ${CORNERS[k]} ${negative[k] ? "negative" : ""}`,
    ...subTriangles[k]);
  const tag = (points, k) =>
    hasSpaceForLabel(points) && !negative.includes(true) ? drawWeightLabel(getCentroid(...points),
      formatDecimal(derivation.weights[k])) : [];
  const order = [0, 1, 2].sort((j, k) => negative[j] - negative[k]);
  return [CORNERS.slice(0, 3).map(createHatchPattern), order.map(subTriangle), createPolygon("outline", ...corners),
    subTriangles.map(tag)];
}

function drawRightAngle(corner, top, base, edge) {
  if (getDistance(top, base) < 14) return [];
  const far = getDistance(base, edge[0]) > getDistance(base, edge[1]) ? edge[0] : edge[1];
  const up = moveToward(base, top, 9), along = moveToward(base, far, 9);
  return createLine(`thin ${corner}`, up, up.map((value, i) => value + along[i] - base[i]), along);
}

function drawHeights({ corners, p }) {
  const heights = corners.map((top, k) => {
    const corner = CORNERS[k], edge = getOppositeEdge(corners, k);
    const cornerFoot = projectOntoEdge(top, edge), pointFoot = projectOntoEdge(p, edge);
    return [
      createLine("guide P", edge[0], cornerFoot), createLine("guide P", edge[0], pointFoot),
      createLine(`guide ${corner}`, top, cornerFoot), drawRightAngle(corner, top, cornerFoot, edge),
      createLine(`measure ${corner}`, p, pointFoot), drawRightAngle(corner, p, pointFoot, edge),
    ];
  });
  return [createPolygon("whole", ...corners), heights, createPolygon("outline", ...corners)];
}

function drawInterpolations({ corners, p, q }) {
  const [a, b, c] = corners, triangle = [createPolygon("whole", ...corners), createPolygon("outline", ...corners)];
  if (!q.every((value) => Math.abs(value) < 1e6)) return [triangle, createLine("guide C", c, p)];
  return [
    triangle, createLine("guide C", q, c), createLine("measure B", a, q), createLine("measure C", q, p),
    createLabel("B", moveToward(getCentroid(a, q), c, -16), getDistance(a, q) > 50 ? "s" : ""),
    createLabel("C", moveToward(getCentroid(q, p), b, 15), getDistance(q, p) > 40 ? "t" : ""),
    createCircle("dot Q", q, 6), createLabel("name Q", moveToward(q, c, -22), "Q"),
  ];
}

const METHOD_FIGURES = { areas: drawAreas, heights: drawHeights, interpolations: drawInterpolations };

// Puts P's label in the widest gap between the surrounding lines and labels.
function drawPointLabel({ corners, p, q }, method) {
  const feet = corners.map((_, k) => projectOntoEdge(p, getOppositeEdge(corners, k)));
  const ends = { areas: corners, heights: feet, interpolations: [corners[2], corners[1], q] }[method];
  const obstacles = ends.filter((end) => end.every(Number.isFinite)).map((end) => moveToward(p, end, 23));
  for (const corner of corners) obstacles.push(corner, moveToward(corner, getCentroid(...corners), -23));
  const clearance = (position) => Math.min(...obstacles.map((other) => getDistance(position, other)));
  const positions = Array.from({ length: 24 }, (_, k) => (k * Math.PI) / 12)
    .map((angle) => [p[0] + 23 * Math.sin(angle), p[1] - 23 * Math.cos(angle)]);
  return createLabel("name P", positions.reduce((best, position) =>
    (clearance(position) > clearance(best) ? position : best)), "P");
}

function drawTriangle(view, scene, method) {
  const isDegenerate = scene.derivation.location === "degenerate";
  return [
    drawGrid(view),
    isDegenerate ? createPolygon("outline", ...scene.corners) : METHOD_FIGURES[method](scene),
    drawCornerLabels(scene.corners, 23),
    drawPointLabel(scene, method),
  ];
}
