// Part 3: the same square with screen-space weights, and with perspective-correct ones.
const WRAPS = ["repeat", "clamp", "mirror"]; // in bary_wrap's order

// An F on a checkerboard: straight lines show distortion, and the asymmetry shows mirroring.
function createTexturePixels(side) {
  const context = createHtml("canvas", { width: side, height: side }).getContext("2d"), unit = side / 16;
  const fillBlock = (color, ...box) => {
    context.fillStyle = color;
    context.fillRect(...box.map((value) => value * unit));
  };
  for (let k = 0; k < 16; k++) {
    const [column, row] = [k % 4, k >> 2];
    fillBlock((column + row) % 2 ? "#b9c6d8" : "#f2efe6", 4 * column, 4 * row, 4, 4);
  }
  fillBlock("#8fe0cf", 12, 12, 4, 4);
  for (const box of [[4, 2, 2.5, 12], [4, 2, 8, 2.5], [4, 7, 6, 2.5]]) fillBlock("#34405e", ...box);
  return context.getImageData(0, 0, side, side).data;
}

function createReadout({ face, weights, uv }, mark, color) {
  if (face < 0) return [];
  const weight = (value, k) => createHtml("span", CORNERS[face + k], createWeightSymbol(CORNERS[face + k], mark),
    " = ", formatDecimal(value));
  return [
    weights.map(weight),
    createHtml("span", {}, "(", createVariable("u"), ", ", createVariable("v"),
      `) = (${uv.map((value) => formatDecimal(value)).join(", ")})`),
    createSwatch(color),
  ];
}

function explainCorrection([screen, correct], depths) {
  if (screen.face < 0) return createNote("Point at the square, in either image, to see one pixel’s weights corrected.");
  const corners = CORNERS.slice(screen.face, screen.face + 3), first = corners[0];
  const depth = (corner) => [createVariable("z"), createHtml("sub", {}, corner)];
  const inSymbols = (k) => createHtml("span", corners[k], createWeightSymbol(corners[k]), " / ", depth(corners[k]));
  const inNumbers = (k) => createHtml("span", corners[k],
    `${formatDecimal(screen.weights[k])} / ${formatDecimal(depths[screen.face + k])}`);
  const normalizeFirst = (term) => createFraction(term(0), intersperse([0, 1, 2].map(term), " + "));
  return [
    createNote(`This pixel is in ${FACE_NAMES[screen.face]}, whose corners are at depths `,
      intersperse(corners.map((corner, k) =>
        createHtml("span", corner, depth(corner), ` = ${formatDecimal(depths[screen.face + k])}`)), ", "),
      ". Nearer corners gain weight, and farther ones lose it."),
    createEquation(createWeightSymbol(first, "′"), "=", normalizeFirst(inSymbols), "=", normalizeFirst(inNumbers),
      ["= ", createCornerText(first, formatDecimal(correct.weights[0]))]),
  ];
}

function initPerspective(bary) {
  const part = getElement("perspective"), sides = [getElement("screen-side"), getElement("correct-side")];
  const contexts = sides.map((side) => side.querySelector("canvas").getContext("2d", { willReadFrequently: true }));
  const probe = new Probe([contexts[0].canvas.width, contexts[0].canvas.height], [300, 275], updateHit);
  let corners;

  function updateHit() {
    const hits = sides.map((_, k) => bary.get_square_hit(k, ...probe.pixel)), positions = corners.map(probe.toFigure);
    sides.forEach((side, k) => {
      const color = getPixelColor(contexts[k].getImageData(...probe.pixel, 1, 1), 0, 0);
      setChildren(side.querySelector(".readout"), createReadout(hits[k], k ? "′" : "", color));
      setChildren(side.querySelector("svg"),
        [0, 1].map((face) => createPolygon("seam", ...positions.slice(face, face + 3))),
        positions.map((position, corner) => createCircle(`dot ${CORNERS[corner]}`, position, 5.5)),
        drawCornerLabels(positions, Math.min(20, side.clientWidth / 14)), drawProbeRing(probe.toFigure(probe.center)));
    });
    setChildren(getElement("correction"), explainCorrection(hits, corners.map((corner) => corner[2])));
  }

  function draw() {
    const [tilt, turn, tiles] = ["tilt", "turn", "tiles"].map((name) => getControl(part, name).valueAsNumber);
    corners = splitRows(bary.set_square_view(tilt, turn, (tiles - 1) / 2).corners, 3);
    contexts.forEach((context, k) =>
      context.putImageData(bary.draw_square(k, WRAPS.indexOf(getCheckedValue(part, "wrap"))).image, 0, 0));
    updateHit();
  }

  for (const figure of part.querySelectorAll(".figure")) {
    probe.attachToFigure(figure);
    onArrows(figure, (delta, isLongStep) => probe.step(delta, isLongStep ? 40 : 8));
  }
  part.addEventListener("input", throttleToFrame(draw));
  bary.set_texture(createTexturePixels(128), 128);
  draw();
  onResize(part, updateHit);
}
