// Plays one time-lapse with its events, or several in step by hour. Text from data goes in as text only.
// time_lapse/player.py says what a film and an event hold.
const FRAME_MILLISECONDS = 50;
// A longer recording skips frames while it plays.
const MOST_FRAMES_PLAYED = 900;
// A film with no frame within so many hours was not being recorded then.
const FURTHEST_HOURS = 2;

function add(parent, kind, className = "", text = "") {
  return parent.appendChild(Object.assign(document.createElement(kind), { className, textContent: text }));
}

function nearest(items, distance) {
  return items.reduce((best, item) => (distance(item) < distance(best) ? item : best));
}

// The times at which any of the films has a frame: hours or, unless all have a clock, frame numbers.
class Timeline {
  constructor(films) {
    this.inHours = films.every((film) => Object.values(film.hours)[0] != null);
    const times = films.flatMap((film) => Object.keys(film.hours).map((frame) => this.timeOf(film, frame)));
    this.times = [...new Set(times)].sort((earlier, later) => earlier - later);
    this.lastStep = this.times.length - 1;
  }

  timeOf(film, frame) {
    return this.inHours ? film.hours[frame] : Number(frame);
  }

  stepOf(film, frame) {
    return this.times.indexOf(this.timeOf(film, frame));
  }

  label(time) {
    return this.inHours ? `${time.toFixed(1)} h` : `frame ${time}`;
  }
}

// One film's picture and caption.
class View {
  constructor(screen, film, timeline, isSingle) {
    Object.assign(this, { film, timeline, isSingle });
    const cell = add(screen, "div");
    this.image = add(cell, "img");
    this.caption = add(cell, "div", "muted", "Loading frames");
    // Pairs of a frame's number and its picture, once they have been fetched.
    this.frames = null;
    this.shownFrame = null;
  }

  show(time) {
    if (this.frames === null) return;
    if (this.frames.length === 0) {
      this.caption.textContent = "No frame can be read";
      return;
    }
    const distance = (frame) => Math.abs(this.timeline.timeOf(this.film, frame) - time);
    const [frame, picture] = nearest(this.frames, ([number]) => distance(number));
    if (frame !== this.shownFrame) this.image.src = picture;
    this.shownFrame = frame;

    const isRecorded = !this.timeline.inHours || distance(frame) <= FURTHEST_HOURS;
    this.image.style.opacity = isRecorded ? 1 : 0.25;
    const name = this.isSingle ? `Frame ${frame}` : this.film.name;
    const stage = isRecorded ? this.stageAt(frame) : "not recorded";
    this.caption.textContent = stage ? `${name} · ${stage}` : name;
  }

  stageAt(frame) {
    const reached = this.film.events.findLast((event) => event.beginsStage && event.frame !== null && event.frame <= frame);
    return reached ? `${reached.words} (${reached.state})` : "";
  }
}

// The buttons and the slider, which move every view together.
class Controls {
  constructor(root, views, timeline, kept) {
    Object.assign(this, { views, timeline, kept });
    const row = add(root, "div", "row");
    this.playButton = add(row, "button", "", "Play");
    this.playButton.onclick = () => (kept.timer ? this.pause() : this.play());
    add(row, "button", "", "‹").onclick = () => this.goTo(kept.step - 1);
    add(row, "button", "", "›").onclick = () => this.goTo(kept.step + 1);
    const track = add(row, "div", "track");
    this.stages = add(track, "div", "stages");
    this.slider = Object.assign(add(track, "input"), { type: "range", min: 0, max: timeline.lastStep, ariaLabel: "Time" });
    this.slider.oninput = () => this.goTo(Number(this.slider.value));
    this.clock = add(row, "div", "clock");
  }

  goTo(step) {
    this.kept.step = Math.max(0, Math.min(step, this.timeline.lastStep));
    const time = this.timeline.times[this.kept.step];
    this.slider.value = this.kept.step;
    this.clock.textContent = this.timeline.label(time);
    for (const view of this.views) view.show(time);
  }

  play() {
    const { kept, timeline } = this;
    if (kept.step === timeline.lastStep) this.goTo(0);
    this.playButton.textContent = "Pause";
    const stride = Math.ceil(timeline.times.length / MOST_FRAMES_PLAYED);
    const advance = () => (kept.step < timeline.lastStep ? this.goTo(kept.step + stride) : this.pause());
    kept.timer = setInterval(advance, FRAME_MILLISECONDS);
  }

  pause() {
    clearInterval(this.kept.timer);
    this.kept.timer = null;
    this.playButton.textContent = "Play";
  }
}

function isSeen(film, event) {
  return event.frame in film.hours;
}

// A bar above the slider for each stage, from its event to the next.
function drawStages(controls, film) {
  const { timeline } = controls;
  const events = film.events.filter((event) => event.beginsStage && isSeen(film, event));
  const percentAt = (event) => (timeline.stepOf(film, event.frame) / timeline.lastStep) * 100;
  events.forEach((event, index) => {
    const next = events[index + 1];
    const bar = add(controls.stages, "div", event.detected ? "" : "given", event.name);
    bar.style.cssText = `left:${percentAt(event)}%;right:${next ? 100 - percentAt(next) : 0}%`;
  });
}

// Without `say`, the row has no buttons to correct the event with.
function drawEvent(table, event, view, controls, say) {
  const { film, timeline } = view;
  const seen = isSeen(film, event);
  const row = add(table, "tr", event.doubtful ? "doubtful" : "");
  const name = add(add(row, "td"), "button", "", event.beginsStage ? `${event.name} · ${event.words}` : event.words);
  if (seen) name.onclick = () => controls.goTo(timeline.stepOf(film, event.frame));
  add(row, "td", "", seen ? timeline.label(timeline.timeOf(film, event.frame)) : "not seen");
  add(row, "td", "muted", event.state);
  const buttons = add(row, "td");
  if (!say) return;

  const addButton = (text, disabled, onclick) => Object.assign(add(buttons, "button", "", text), { disabled, onclick });
  addButton("Confirm", !seen || event.confirmed, () => say(event.name, event.frame));
  addButton("Move here", false, () => {
    if (view.shownFrame !== null) say(event.name, view.shownFrame);
  });
  addButton("Not seen", !seen, () => say(event.name, null));
}

function drawEvents(screen, view, controls, say) {
  const { events } = view.film;
  const { kept } = controls;
  // Doubtful events come first, but no row moves from under the pointer once it is confirmed.
  kept.order ??= events.toSorted((one, other) => other.doubtful - one.doubtful).map((event) => event.name);
  const table = add(screen, "table");
  for (const name of kept.order) {
    drawEvent(table, events.find((event) => event.name === name), view, controls, say);
  }
}

// Each doubtful event is gone to once, when it becomes the first that is left.
function moveToNextDoubt(film, timeline, kept) {
  const doubtful = film.events.find((event) => event.doubtful && isSeen(film, event));
  if (doubtful && doubtful.name !== kept.lastDoubt) kept.step = timeline.stepOf(film, doubtful.frame);
  kept.lastDoubt = doubtful?.name;
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".root");
  // Kept across redraws, so that confirming an event neither fetches again nor loses the place.
  root.kept ??= { fetched: {}, step: 0, timer: null };
  const { kept } = root;
  root.replaceChildren();

  const timeline = new Timeline(data.films);
  const screen = add(root, "div", data.single ? "single" : "many");
  const views = data.films.map((film) => new View(screen, film, timeline, data.single));
  const controls = new Controls(root, views, timeline, kept);
  controls.pause();
  controls.stages.hidden = !data.single;
  if (data.single) {
    const [view] = views;
    const say = (name, frame) => setTriggerValue("said", { name, frame });
    drawStages(controls, view.film);
    drawEvents(screen, view, controls, data.editable ? say : null);
    moveToNextDoubt(view.film, timeline, kept);
  }
  controls.goTo(kept.step);

  for (const view of views) {
    const { url } = view.film;
    kept.fetched[url] ??= fetch(url).then((reply) => (reply.ok ? reply.json() : []));
    kept.fetched[url].then((frames) => {
      view.frames = frames;
      controls.goTo(kept.step);
    });
  }
  return () => controls.pause();
}
