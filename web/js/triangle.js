// Part 1: the four points, and their input handlers.
const DEFAULT_POINTS = { a: [0, 0], b: [6, 1], c: [2, 4], p: [3, 1.5] };
const SNAP_PIXELS = 9;

function initTriangle(bary) {
  const part = getElement("triangle"), figure = getElement("triangle-figure"), message = getElement("triangle-message");
  let points = { ...DEFAULT_POINTS }, view;
  const getPoints = () => POINT_NAMES.map((name) => points[name]);
  const roundTo = (step, point) => point.map((value) => Number((Math.round(value / step) * step).toPrecision(15)));

  // Values of up to 10 significant digits keep them. Others are rounded to the view's resolution.
  function formatPoint(point) {
    const rounded = roundTo(10 ** Math.floor(Math.log10(view.unit)), point);
    return point.map((value, i) => (formatShortest(value, 10) === formatShortest(value,
      14) ? formatShortest(value) : formatShortest(rounded[i], 15)));
  }

  function draw() {
    bary.set_triangle(...points.a, ...points.b, ...points.c);
    const derivation = bary.derive_weights(...points.p), positions = getPoints().map(view.toScreen),
      formatted = getPoints().map(formatPoint);
    const negative = derivation.weights.map((weight) => derivation.location === "outside" && weight < 0);
    const scene = { corners: positions.slice(0, 3), p: positions[3], q: view.toScreen(derivation.q), derivation,
      negative };
    setChildren(figure.firstChild, drawTriangle(view, scene, getCheckedValue(part, "method")));
    showDerivation(scene, getCheckedValue(part, "method"), formatted, formatPoint);
    POINT_NAMES.forEach((name, k) => {
      positionHandle[k](positions[k], formatted[k].join(", "));
      getControl(part, name).value = points[name].join(", ");
    });
  }

  function fitAndDraw() {
    view = fitView(getPoints(), figure.clientWidth, figure.clientHeight, Math.max(44, figure.clientWidth / 9), -1);
    draw();
  }

  function move(changes, redraw) {
    for (const [name, point] of Object.entries(changes))
      points[name] = point.map((value) => (Math.abs(value) < 1e-100 ? 0 : clamp(value, -1e100, 1e100)));
    message.textContent = "";
    storeInFragment(points);
    redraw();
  }

  const snapPoint = (name, point, radius) =>
    name === "p" && getControl(part, "snap").checked ? bary.snap_point(...point, radius).point : undefined;

  function drag(name, position) {
    const point = roundTo(roundUp(view.unit), view.toWorld(position));
    move({ [name]: snapPoint(name, point, SNAP_PIXELS * view.unit) ?? point }, draw);
  }

  // The snap radius is under half a step, so that the next step always leaves the edge again.
  function step(name, [right, down], isLongStep) {
    const size = getGridStep(view) / (isLongStep ? 1 : 10);
    const point = roundTo(size / 1000, [points[name][0] + right * size, points[name][1] - down * size]);
    const [x, y] = view.toScreen(point), inView = Math.min(x, y, view.width - x, view.height - y) > 12;
    move({ [name]: snapPoint(name, point, 0.045 * getGridStep(view)) ?? point }, inView ? draw : fitAndDraw);
  }

  function reportSyntaxError(prefix, callback) {
    try {
      callback();
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      message.textContent = prefix + error.message;
    }
  }

  function readFragment() {
    message.textContent = "";
    reportSyntaxError("The URL fragment was ignored: ", () =>
      (points = { ...DEFAULT_POINTS, ...parseFragment(location.hash) }));
    fitAndDraw();
  }

  const positionHandle = POINT_NAMES.map((name) => {
    const input = getControl(part, name);
    input.addEventListener("change", () =>
      reportSyntaxError("", () => move({ [name]: parsePoint(name, input.value) }, fitAndDraw)));
    return addHandle(figure, name.toUpperCase(), {
      drag: (position) => drag(name, position),
      step: (direction, isLongStep) => step(name, direction, isLongStep),
    });
  });
  figure.addEventListener("click", (event) =>
    event.target.matches(".handle") || drag("p", getPointerPosition(event, figure)));
  part.querySelector(".choice").addEventListener("change", draw);
  getControl(part, "reset").addEventListener("click", () => move(DEFAULT_POINTS, fitAndDraw));
  addEventListener("hashchange", readFragment);
  onResize(figure, fitAndDraw);
  readFragment();
}
