// Part 4: orbiting a model, and the hit at one of its pixels.
const VIEWS = ["lit", "weights", "faces", "depth", "wire"]; // in demo_view's order
const DEFAULT_ANGLES = [30, 20];

// Draws the projected face enlarged, split into three sub-triangles at `center`.
function drawFaceDetail(corners, center, width) {
  const view = fitView(corners, width, 170, 26, 1), positions = corners.map(view.toScreen), p = view.toScreen(center);
  return createSvg("svg", { class: "closeup", role: "img", "aria-label": "The face, enlarged" },
    positions.map((_, k) => createPolygon(`sub-triangle ${CORNERS[k]}`, p, ...getOppositeEdge(positions, k))),
    createPolygon("outline", ...positions), drawCornerLabels(positions, 15), createCircle("dot P", p, 5));
}

function showHit(hit, probe) {
  const panel = getElement("model-hit"), overlay = getElement("model-figure").lastChild;
  const ring = drawProbeRing(probe.toFigure(probe.center)),
    pixelLabel = createHtml("small", {}, `at pixel (${probe.pixel.join(", ")})`);
  announce(getElement("model-status"), hit.face < 0 ? "No face" : `Face ${hit.face}`, " ", pixelLabel);
  if (hit.face < 0) {
    setChildren(overlay, ring);
    return setChildren(panel, createNote("Point at the model to see the face under that pixel."));
  }
  const corners = splitRows(hit.corners, 3), inFront = hit.corners.every(Number.isFinite);
  setChildren(overlay, ring, inFront ? ["halo", "outline"].map((style) =>
    createPolygon(style, ...corners.map(probe.toFigure))) : []);
  setChildren(panel, inFront ? drawFaceDetail(corners, probe.center, panel.clientWidth) : [],
    createHtml("div", "weights", createWeightCards(hit.weights)),
    createEquation("Depth", createHtml("b", { id: "depth" }, formatDecimal(hit.depth, hit.depth))));
}

function createLegend(view, range) {
  if (view === "weights") return ["Each face blends its ", createCornerText("A"), ", ", createCornerText("B"), " and ",
    createCornerText("C")];
  if (view === "faces") return "A color for each face";
  if (view !== "depth" || !Number.isFinite(range[0])) return [];
  return ["Near ", formatDecimal(range[0], range[0]), createHtml("span", "ramp"), "far ",
    formatDecimal(range[1], range[1])];
}

// Keeps the selected pixel on the same surface point, and the view inside the unzoomed one.
function zoomAboutProbe(probe, { zoom, shift }, next) {
  const newShift = probe.center.map((fixed, i) => {
    const excess = (1 - next) * probe.size[i];
    return next < 1 ? excess / 2 : clamp(fixed + ((shift[i] - fixed) * next) / zoom, excess, 0);
  });
  return { zoom: next, shift: newShift };
}

function initModel(bary) {
  const part = getElement("model"), figure = getElement("model-figure"), context = figure.firstChild.getContext("2d");
  const updateHit = () => dragging || showHit(bary.get_model_hit(...probe.pixel), probe);
  const slider = getControl(part, "zoom"),
    probe = new Probe([context.canvas.width, context.canvas.height], [430, 210], updateHit);
  let angles, zoomState, dragOrigin, dragging = false;

  function updateCamera() {
    bary.aim_camera(...angles, getControl(part, "zUp").checked);
    bary.zoom_camera(zoomState.zoom, ...zoomState.shift);
  }

  // One sample per pixel while dragging, and otherwise four.
  const draw = throttleToFrame(() => {
    const view = getCheckedValue(part, "view"), samples = dragging || view === "depth" ? 1 : 4,
      start = performance.now();
    updateCamera();
    const { image, range } = bary.draw_model(VIEWS.indexOf(view), samples);
    const time = (performance.now() - start).toFixed(1), size = probe.size.join(" × ");
    context.putImageData(image, 0, 0);
    setChildren(getElement("frame-time"), createHtml("b", {}, `${time} ms`),
      ` per frame: ${size}, ${formatCount(samples, "sample")} per pixel`);
    setChildren(getElement("model-legend"), createLegend(view, range));
    setChildren(figure.lastChild);
    updateHit();
  });

  function orbit([azimuth, elevation], [right, down], degrees) {
    const degreesPerUnit = degrees / Math.max(1, zoomState.zoom);
    angles = [azimuth - right * degreesPerUnit, clamp(elevation + down * degreesPerUnit, -90, 90)];
    draw();
  }

  function readControls() {
    zoomState = zoomAboutProbe(probe, zoomState, 2 ** slider.valueAsNumber);
    draw();
  }

  function zoomBy(steps) {
    slider.stepUp(steps);
    readControls();
  }

  onDrag(figure, {
    start: () => (dragOrigin = angles),
    move(delta) {
      dragging ||= Math.hypot(...delta) >= DRAG_PIXELS;
      if (dragging) orbit(dragOrigin, delta, 300 / figure.clientWidth);
    },
    end() {
      if (dragging) draw();
      dragging = false;
    },
  });
  probe.attachToFigure(figure);
  onArrows(figure, (delta, shiftKey) => (shiftKey ? probe.step(delta, 4) : orbit(angles, delta, 10)));
  onZoom(figure, zoomBy);
  part.querySelector(".sliders").addEventListener("input", readControls);

  initModelLoader(bary, part, (name, { faces, zUp }) => {
    getElement("model-name").textContent = name;
    getElement("model-size").textContent = formatCount(faces, "face");
    getControl(part, "zUp").checked = zUp;
    slider.value = 0;
    [angles, zoomState] = [DEFAULT_ANGLES, { zoom: 1, shift: [0, 0] }];
    updateCamera();
    draw();
  });
  onResize(figure, updateHit);
  // The first frame runs before the browser has optimized the module, so its time would mislead.
  new IntersectionObserver(([entry]) => entry.isIntersecting && draw()).observe(figure);
}
