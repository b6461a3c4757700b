// Mouse, touch and keyboard.
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const DRAG_PIXELS = 5; // a press that moves less is a click

const getControl = (part, name) => part.querySelector(`[name=${name}]`);
const getCheckedValue = (part, name) => part.querySelector(`[name=${name}]:checked`).value;
const onResize = (element, callback) => new ResizeObserver(() => callback()).observe(element);

function getPointerPosition(event, figure) {
  const box = figure.getBoundingClientRect();
  return [event.clientX - box.left, event.clientY - box.top];
}

// Calls callback([right, down], whether Shift is held).
function onArrows(element, callback) {
  element.addEventListener("keydown", (event) => {
    const modified = event.altKey || event.ctrlKey || event.metaKey;
    if (event.target !== element || !ARROWS[event.key] || modified) return;
    event.preventDefault();
    callback(ARROWS[event.key], event.shiftKey);
  });
}

// Calls callback(steps) for + and -, and for the wheel with Control, which is how trackpads send a pinch.
function onZoom(element, callback) {
  element.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
    if (!ctrlKey && !metaKey && ["+", "=", "-"].includes(key)) callback(key === "-" ? -4 : 4);
  });
  element.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    callback(-Math.sign(event.deltaY));
  }, { passive: false });
}

// Calls move([right, down]) with the offset from the start of the drag.
function onDrag(element, { start, move, end }) {
  let downEvent;
  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || !event.isPrimary) return;
    downEvent = event;
    element.setPointerCapture(event.pointerId);
    start();
  });
  element.addEventListener("pointermove", (event) => {
    if (event.pointerId === downEvent?.pointerId)
      move([event.clientX - downEvent.clientX, event.clientY - downEvent.clientY]);
  });
  element.addEventListener("lostpointercapture", () => {
    downEvent = undefined;
    end?.();
  });
}

// Adds a point that can be dragged within `figure`. Returns a function that positions it.
function addHandle(figure, name, { drag, step }) {
  const handle = createHtml("button", { class: `handle ${name}`, "aria-roledescription": "movable point" });
  const getFigureSize = () => [figure.clientWidth, figure.clientHeight];
  let position, dragOrigin;
  onDrag(handle, {
    start: () => (dragOrigin = position),
    move: (delta) => drag(dragOrigin.map((from, i) => clamp(from + delta[i], 12, getFigureSize()[i] - 12))),
  });
  onArrows(handle, step);
  figure.append(handle);
  return (point, coordinates) => {
    position = point;
    handle.style.left = `${(100 * point[0]) / getFigureSize()[0]}%`;
    handle.style.top = `${(100 * point[1]) / getFigureSize()[1]}%`;
    handle.setAttribute("aria-label", `${name} at ${coordinates}`);
  };
}

// Returns a function that schedules `draw` at most once per animation frame.
function throttleToFrame(draw) {
  let request;
  return () => {
    cancelAnimationFrame(request);
    request = requestAnimationFrame(draw);
  };
}
