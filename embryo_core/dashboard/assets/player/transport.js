// The slider and the buttons that move through a film, a step at a time or playing.
const STEP_MILLISECONDS = 50;
// A longer recording skips steps while it plays.
const MOST_STEPS_PLAYED = 900;
const LARGE_STEP = 10;

class Transport {
  constructor(parent, onMove) {
    Object.assign(this, { onMove, step: 0, lastStep: 0, timer: null });
    this.slider = Object.assign(add(parent, "input", "slider"), { type: "range", min: 0, ariaLabel: "Time" });
    this.slider.oninput = () => this.goTo(Number(this.slider.value));
    this.row = add(parent, "div", "row");
    this.playButton = addButton(this.row, "Play", () => this.playOrPause(), { key: "Space", className: "play" });
    addButton(this.row, "«", () => this.move(-LARGE_STEP), { label: `Back ${LARGE_STEP} frames` });
    addButton(this.row, "‹", () => this.move(-1), { label: "Previous frame" });
    addButton(this.row, "›", () => this.move(1), { label: "Next frame" });
    addButton(this.row, "»", () => this.move(LARGE_STEP), { label: `On ${LARGE_STEP} frames` });
  }

  // What the keys do, by their names in keys.js.
  get commands() {
    return {
      " ": () => this.playOrPause(),
      ArrowLeft: (isShifted) => this.move(isShifted ? -LARGE_STEP : -1),
      ArrowRight: (isShifted) => this.move(isShifted ? LARGE_STEP : 1),
      Home: () => this.goTo(0),
      End: () => this.goTo(this.lastStep),
    };
  }

  setLength(steps) {
    this.slider.max = this.lastStep = steps - 1;
  }

  move(steps) {
    this.goTo(this.step + steps);
  }

  goTo(step) {
    this.pause();
    this.show(step);
  }

  show(step) {
    this.slider.value = this.step = clamp(step, 0, this.lastStep);
    this.onMove();
  }

  playOrPause() {
    if (this.timer) return this.pause();
    if (this.step === this.lastStep) this.show(0);
    const stride = Math.ceil((this.lastStep + 1) / MOST_STEPS_PLAYED);
    const advance = () => (this.step < this.lastStep ? this.show(this.step + stride) : this.pause());
    this.timer = setInterval(advance, STEP_MILLISECONDS);
    this.playButton.ariaLabel = this.playButton.firstChild.textContent = "Pause";
  }

  pause() {
    clearInterval(this.timer);
    this.timer = null;
    this.playButton.ariaLabel = this.playButton.firstChild.textContent = "Play";
  }
}
