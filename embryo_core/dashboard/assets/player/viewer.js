// One embryo's film, large, with its planes and its slider.
const WHEEL_PIXELS_A_PLANE = 50;

class Viewer {
  constructor(parent, onOutdated) {
    Object.assign(this, { onOutdated, wheeled: 0 });
    this.stage = add(parent, "div", "stage");
    this.screen = new Screen(this.stage);
    this.name = add(this.stage, "div", "corner top left");
    this.time = add(this.stage, "div", "corner top right");
    this.waiting = add(this.stage, "div", "waiting");
    this.planeButtons = add(this.stage, "div", "planes");
    addButton(this.planeButtons, "▲", () => this.movePlane(1), { label: "Plane up" });
    this.planeName = add(this.planeButtons, "span");
    addButton(this.planeButtons, "▼", () => this.movePlane(-1), { label: "Plane down" });
    this.stage.addEventListener("wheel", (turn) => this.wheel(turn), { passive: false });
    this.labels = add(parent, "div", "labels");
    this.transport = new Transport(parent, () => this.draw());
    this.loading = add(this.transport.row, "span", "muted loading");
  }

  get commands() {
    return { ...this.transport.commands, ArrowUp: () => this.movePlane(1), ArrowDown: () => this.movePlane(-1) };
  }

  get frame() {
    return this.film.numbers[this.transport.step];
  }

  // Whether the frame is not on show, and is not on its way either.
  get isBlind() {
    const picture = this.store.pictures[this.plane][this.transport.step];
    return picture === null || (!picture && this.store.hasFailed);
  }

  // The frames are kept if only the hours have changed.
  load(name, film, index) {
    if (film.url !== this.film?.url) {
      this.store?.close();
      this.store = new FrameStore(film, () => this.draw(), this.onOutdated);
      this.plane = nearestIndex(film.planes, 0);
      this.screen.clear();
      this.transport.pause();
    }
    this.film = film;
    this.name.textContent = name;
    this.planeButtons.hidden = film.planes.length < 2;
    this.transport.setLength(film.numbers.length);
    this.transport.show(index);
    this.store.want(this.plane, this.transport.step);
  }

  movePlane(planes) {
    this.plane = clamp(this.plane + planes, 0, this.film.planes.length - 1);
    this.draw();
  }

  // A mouse's notch is one plane. A touchpad sends many small turns.
  wheel(turn) {
    if (this.film.planes.length < 2 || turn.ctrlKey) return;
    turn.preventDefault();
    this.wheeled += turn.deltaY;
    if (Math.abs(this.wheeled) < WHEEL_PIXELS_A_PLANE && turn.deltaMode === WheelEvent.DOM_DELTA_PIXEL) return;
    this.movePlane(-Math.sign(this.wheeled));
    this.wheeled = 0;
  }

  draw() {
    const { film, store, plane, frame } = this;
    const index = this.transport.step;
    if (store.plane !== plane || store.index !== index) store.want(plane, index);
    const picture = store.pictures[plane][index];
    if (picture) this.screen.paint(picture, `Frame ${frame}, plane ${film.planes[plane]}`);
    // The last picture stays, but must not be taken for this frame.
    this.stage.classList.toggle("behind", !picture);
    const whyNot = store.hasFailed ? "The frames cannot be fetched" : "Loading";
    this.waiting.textContent = picture ? "" : picture === null ? "This frame cannot be read" : whyNot;
    const hours = film.hours[index] === null ? "" : `${timeLabel(film, index)} · `;
    this.transport.slider.ariaValueText = this.time.textContent = `${hours}frame ${frame}`;
    this.planeName.textContent = `F${film.planes[plane]}`;
    this.loading.textContent = store.isFetchingRest ? `Loading ${Math.floor(store.loadedShare * 100)}%` : "";
  }

  close() {
    this.transport.pause();
    this.store?.close();
  }
}
