// Plays a cohort's time-lapses side by side, by hour. It builds on the scripts in player/.
// A film with no frame within so many hours was not being recorded then.
const FURTHEST_HOURS = 2;
const MOST_SMALL_FRAMES = 240;
const FRAMES_AT_FIRST = 6;
// A browser has few connections to one server, and the page needs some.
const FETCHES_AT_ONCE = 2;

// One film's picture and caption. Its times are hours or, if no film has any, frame numbers.
class SmallFilm {
  constructor(parent, embryo, kinds, inHours) {
    Object.assign(this, { embryo, kinds, inHours, pictures: new Map(), loaded: [] });
    this.times = inHours ? embryo.film.hours : embryo.film.numbers;
    this.isTimed = this.times.some((time) => time !== null);
    const cell = add(parent, "div");
    this.screen = new Screen(cell);
    this.caption = add(cell, "div", "muted");
  }

  async fetch(frames, signal, onFrame) {
    const step = Math.ceil(this.times.length / frames);
    const receive = (index, picture) => {
      if (this.times[index] === null) return;
      this.pictures.set(index, picture);
      this.loaded = [...this.pictures.keys()].sort((one, other) => one - other);
      onFrame();
    };
    await fetchFrames(this.embryo.film.url, { size: "small", step }, signal, receive).catch(() => null);
    this.isWhole = frames === MOST_SMALL_FRAMES;
    onFrame();
  }

  show(time) {
    const { name, film } = this.embryo;
    if (this.loaded.length === 0) {
      const whyNone = this.isWhole ? "no frame can be read" : "loading";
      this.caption.textContent = `${name} · ${this.isTimed ? whyNone : "no clock"}`;
      return;
    }
    const index = this.loaded[nearestIndex(this.loaded.map((each) => this.times[each]), time)];
    this.screen.paint(this.pictures.get(index), `${name}, frame ${film.numbers[index]}`);
    const isNear = !this.inHours || Math.abs(this.times[index] - time) <= FURTHEST_HOURS;
    this.screen.canvas.style.opacity = isNear ? 1 : 0.25;
    const whyNot = this.isWhole ? "not recorded" : "loading";
    const stage = isNear ? this.stageAt(film.numbers[index]) : whyNot;
    this.caption.textContent = stage ? `${name} · ${stage}` : name;
  }

  stageAt(frame) {
    const { events } = this.embryo.annotations;
    const reached = this.kinds.findLast(({ name, marking }) => marking === "onset" && events[name].frames[0] <= frame);
    return reached ? `${reached.words} · ${events[reached.name].state}` : "";
  }
}

// Returns a function that stops it.
function playInStep(root, { embryos, kinds }) {
  const inHours = embryos.some(({ film }) => film.hours.some((hours) => hours !== null));
  const grid = add(root, "div", "many");
  const films = embryos.map((embryo) => new SmallFilm(grid, embryo, kinds, inHours));
  const everyTime = films.flatMap((film) => film.times).filter((time) => time !== null);
  const times = [...new Set(everyTime)].sort((earlier, later) => earlier - later);
  const transport = new Transport(root, () => {
    const time = times[transport.step];
    clock.textContent = inHours ? `${time.toFixed(1)} h` : `frame ${time}`;
    for (const film of films) film.show(time);
  });
  const clock = add(transport.row, "b", "loading");
  transport.setLength(times.length);
  transport.show(0);

  // A few frames of each come first, so that no embryo waits for the others.
  const stopper = new AbortController();
  const timed = films.filter((film) => film.isTimed);
  const waiting = [FRAMES_AT_FIRST, MOST_SMALL_FRAMES].flatMap((frames) => timed.map((film) => [film, frames]));
  const fetchInTurn = async () => {
    while (waiting.length && !stopper.signal.aborted) {
      const [film, frames] = waiting.shift();
      await film.fetch(frames, stopper.signal, () => film.show(times[transport.step]));
    }
  };
  for (let turn = 0; turn < FETCHES_AT_ONCE; turn++) fetchInTurn();
  const stopListening = listenToKeys(root, grid, () => transport.commands);
  return () => {
    transport.pause();
    stopper.abort();
    stopListening();
  };
}

export default function ({ data, parentElement }) {
  const root = parentElement.querySelector(".root");
  root.stop?.();
  root.replaceChildren();
  root.stop = playInStep(root, data);
  return () => root.isConnected || root.stop();
}
