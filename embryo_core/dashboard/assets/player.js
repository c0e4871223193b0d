// Plays one time-lapse with its events, or several in step by hour. Text from data goes in as text only.
const FRAME_MILLISECONDS = 50;

function add(parent, kind, className = "", text = "") {
  return parent.appendChild(Object.assign(document.createElement(kind), { className, textContent: text }));
}

function nearest(items, distance) {
  return items.reduce((best, item) => (distance(item) < distance(best) ? item : best));
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".root");
  // Kept across redraws, so that confirming an event neither fetches again nor loses the place.
  const kept = (root.kept ??= { films: {}, at: null });
  clearInterval(kept.timer);
  root.replaceChildren();
  const timed = data.films.every((film) => Object.values(film.hours)[0] != null);
  const when = (film, frame) => (timed ? film.hours[frame] : Number(frame));
  const steps = [...new Set(data.films.flatMap((film) => Object.keys(film.hours).map((frame) => when(film, frame))))].sort((a, b) => a - b);
  const label = (time) => (timed ? `${time.toFixed(1)} h` : `frame ${time}`);
  const shown = new Map();

  const screen = add(root, "div", data.single ? "single" : "many");
  const views = data.films.map((film) => {
    const cell = add(screen, "div");
    const view = { film, image: add(cell, "img"), caption: add(cell, "div", "muted", "Loading frames") };
    kept.films[film.url] ??= fetch(film.url).then((reply) => (reply.ok ? reply.json() : []));
    kept.films[film.url].then((frames) => { view.frames = frames; show(); });
    return view;
  });

  const controls = add(root, "div", "row");
  const [play, back, forward] = ["Play", "‹", "›"].map((text) => add(controls, "button", "", text));
  const track = add(controls, "div", "track");
  const stages = add(track, "div", "stages");
  const slider = Object.assign(add(track, "input"), { type: "range", min: 0, max: steps.length - 1, ariaLabel: "Time" });
  const clock = add(controls, "div", "clock");
  const stepOf = (time) => steps.indexOf(nearest(steps, (step) => Math.abs(step - time)));
  const go = (step) => { kept.at = Math.max(0, Math.min(step, steps.length - 1)); show(); };

  function show() {
    const time = steps[(slider.value = kept.at)];
    clock.textContent = label(time);
    for (const { film, frames, image, caption } of views) {
      if (!frames?.length) { if (frames) caption.textContent = "No frame can be read"; continue; }
      const [frame, picture] = nearest(frames, ([number]) => Math.abs(when(film, number) - time));
      if (shown.get(film) !== frame) image.src = picture;
      shown.set(film, frame);
      const reached = film.events.findLast((event) => event.name !== "last" && event.frame !== null && event.frame <= frame);
      const stage = reached ? `${reached.words} (${reached.state})` : "";
      const outside = timed && Math.abs(when(film, frame) - time) > 2;
      image.style.opacity = outside ? 0.25 : 1;
      caption.textContent = [data.single ? `Frame ${frame}` : film.name, outside ? "not recorded" : stage].filter(Boolean).join(" · ");
    }
  }

  function stop() { clearInterval(kept.timer); play.textContent = "Play"; }
  play.onclick = () => {
    if (play.textContent === "Pause") return stop();
    if (kept.at === steps.length - 1) go(0);
    play.textContent = "Pause";
    kept.timer = setInterval(() => (kept.at < steps.length - 1 ? go(kept.at + Math.ceil(steps.length / 900)) : stop()), FRAME_MILLISECONDS);
  };
  back.onclick = () => go(kept.at - 1);
  forward.onclick = () => go(kept.at + 1);
  slider.oninput = () => go(Number(slider.value));

  const [film] = data.films;
  const seen = data.single ? film.events.filter((event) => event.frame in film.hours) : [];
  const share = (event) => (event ? stepOf(when(film, event.frame)) / (steps.length - 1) : 1) * 100;
  seen.filter((event) => event.name !== "last").forEach((event, index, all) => {
    const bar = add(stages, "div", /detected|doubtful/.test(event.state) ? "" : "given", event.name);
    bar.style.cssText = `left:${share(event)}%;right:${100 - share(all[index + 1])}%`;
  });
  stages.hidden = !data.single;
  const table = data.single && add(screen, "table");
  // Doubtful events come first, but no row moves from under the pointer once it is confirmed.
  kept.order ??= film.events.toSorted((a, b) => b.doubtful - a.doubtful).map((event) => event.name);
  for (const event of data.single ? kept.order.map((name) => film.events.find((own) => own.name === name)) : []) {
    const row = add(table, "tr", event.doubtful ? "doubtful" : "");
    const isSeen = seen.includes(event);
    const name = add(add(row, "td"), "button", "", event.name === "last" ? event.words : `${event.name} · ${event.words}`);
    name.onclick = () => isSeen && go(stepOf(when(film, event.frame)));
    add(row, "td", "", isSeen ? label(when(film, event.frame)) : "not seen");
    add(row, "td", "muted", event.state);
    const buttons = add(row, "td");
    const choices = [
      ["Confirm", () => event.frame, !isSeen || event.confirmed],
      ["Move here", () => shown.get(film), false],
      ["Not seen", () => null, !isSeen],
    ];
    for (const [text, frame, disabled] of data.editable ? choices : []) {
      const onclick = () => frame() !== undefined && setTriggerValue("said", { name: event.name, frame: frame() });
      Object.assign(add(buttons, "button", "", text), { disabled, onclick });
    }
  }
  const doubtful = seen.find((event) => event.doubtful);
  const isNext = doubtful && doubtful.name !== kept.asked;
  kept.asked = doubtful?.name;
  go(isNext ? stepOf(when(film, doubtful.frame)) : (kept.at ?? 0));
  return () => clearInterval(kept.timer);
}
