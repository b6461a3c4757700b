// The pixel that a part inspects. A click, a tap or a key selects it, and hovering previews
// another. `margin` is the figure's border around the image, in image pixels.
class Probe {
  constructor(size, pixel, onChange, margin = 0) {
    Object.assign(this, { size, onChange, margin, pixel, selected: pixel });
  }

  get center() {
    return this.pixel.map((index) => index + 0.5);
  }

  // The width of an image pixel, in CSS pixels.
  get cell() {
    return this.figure.clientWidth / (this.size[0] + 2 * this.margin);
  }

  toFigure = ([x, y]) => [x, y].map((value) => (value + this.margin) * this.cell);
  toImage = (position) => position.map((value) => value / this.cell - this.margin);

  preview(point) {
    const next = point.map((value, i) => clamp(Math.floor(value), 0, this.size[i] - 1));
    if (String(next) === String(this.pixel)) return;
    this.pixel = next;
    this.onChange();
  }

  selectPixel(point) {
    this.preview(point);
    this.selected = this.pixel;
  }

  step(delta, distance) {
    this.selectPixel(this.pixel.map((from, i) => from + delta[i] * distance));
  }

  // Figures that share a probe have the same size.
  attachToFigure(figure) {
    let pressPosition;
    const listen = (type, callback) =>
      figure.addEventListener(type, (event) => {
        if (!event.target.matches(".handle")) callback(getPointerPosition(event, figure), event);
      });
    listen("pointerdown", (position) => (pressPosition = position));
    listen("pointerup", (position) => pressPosition && getDistance(position,
      pressPosition) < DRAG_PIXELS && this.selectPixel(this.toImage(position)));
    listen("pointermove", (position, event) => event.buttons || this.preview(this.toImage(position)));
    figure.addEventListener("pointerleave", () => this.preview(this.selected));
    this.figure = figure;
  }
}
