// Annotates a cohort's time-lapses, one embryo at a time. It builds on the scripts in player/.
// time_lapse/player.py says what the data holds.
// The rest of the page is drawn again, with new scores, once the person has paused for this long.
const REFRESH_MILLISECONDS = 700;
// Those that are on no button.
const OTHER_KEYS = ["← →: frame", "Shift ← →: 10 frames", "↑ ↓ or wheel: plane", "Shift D, Shift W: back"];

// The player goes while a job finds events anew. It comes back to the same place and refusals.
let remembered = {};

class Player {
  constructor(root, data) {
    Object.assign(this, { root, kinds: data.kinds, isEditable: data.isEditable });
    if (remembered.cohort !== data.cohort) remembered = { cohort: data.cohort, places: new Map(), refusals: [] };
    Object.assign(this, { embryos: [], rows: [], kept: remembered, isClosed: false });
    const layout = add(root, "div", "player");
    this.buildEmbryoList(add(layout, "div", "cohort"));
    const middle = add(layout, "div", "film");
    this.viewer = new Viewer(middle, () => this.refresh());
    this.notes = add(this.viewer.stage, "div", "notes");
    this.numberForm = new NumberForm(this.viewer.stage, () => root.focus({ preventScroll: true }));
    this.clock = add(middle, "div", "small clock");
    this.buildEventList(add(layout, "div", "events"));
    this.stopListening = listenToKeys(root, this.viewer.stage, () => this.commands);
    this.drawRefusals();
    this.sizeWatcher = new ResizeObserver(() => {
      this.drawLabels();
      scrollToSelected(this.list);
    });
    this.sizeWatcher.observe(this.viewer.labels);
  }

  buildEmbryoList(parent) {
    this.embryoList = add(parent, "div", "embryos");
    this.nextButton = addButton(parent, "Next embryo", () => this.moveToEmbryo(1), { key: "W" });
    const help = add(parent, "div", "muted small help");
    for (const line of OTHER_KEYS) add(help, "div", "", line);
  }

  buildEventList(parent) {
    const bars = add(parent, "div", "bars");
    const top = add(bars, "div", "row");
    this.doubtButton = addButton(top, "", () => this.moveToDoubt(1), { key: "D", label: "Next doubt", className: "doubts" });
    addButton(top, "Previous", () => this.moveToEvent(-1), { key: "J", label: "Previous event" });
    addButton(top, "Next", () => this.moveToEvent(1), { key: "K", label: "Next event" });
    if (this.isEditable) {
      const actions = add(bars, "div", "row actions");
      this.selectedName = add(actions, "b");
      this.acceptButton = addButton(actions, "Accept", () => this.accept(), { key: "Enter" });
      this.notSeenButton = addButton(actions, "Not seen", () => this.sayNotSeen(), { key: "X" });
      this.withdrawButton = addButton(actions, "Withdraw", () => this.withdraw(), { key: "Del" });
    }
    this.list = Object.assign(add(parent, "div", "list"), { role: "grid", ariaLabel: "Events" });
  }

  get commands() {
    const backOrOn = (move) => (isShifted) => move.call(this, isShifted ? -1 : 1);
    const watching = {
      ...this.viewer.commands,
      j: () => this.moveToEvent(-1),
      k: () => this.moveToEvent(1),
      d: backOrOn(this.moveToDoubt),
      w: backOrOn(this.moveToEmbryo),
      Escape: () => this.dismiss(() => true),
    };
    if (!this.isEditable) return watching;
    if (this.numberForm.isOpen) return { ...this.viewer.commands, ...this.numberForm.commands };
    return {
      ...watching,
      ...Object.fromEntries(this.kinds.map((kind) => [kind.key, () => this.mark(kind)])),
      Enter: () => this.accept(),
      x: () => this.sayNotSeen(),
      Delete: () => this.withdraw(),
      Backspace: () => this.withdraw(),
    };
  }

  // With each drawing of the page. The embryos keep their order, so that none moves from under the hand.
  update(data, tellPage) {
    this.tellPage = tellPage;
    // The player fills the window under whatever the page has above it.
    const page = document.querySelector("[data-testid=stMain]");
    this.root.style.setProperty("--top", `${this.root.getBoundingClientRect().top + page.scrollTop}px`);
    const earlier = this.embryos;
    const place = ({ id }) => (earlier.findIndex((embryo) => embryo.id === id) + 1 || earlier.length + 1);
    this.embryos = data.embryos.toSorted((one, other) => place(one) - place(other)).map((given) => {
      const embryo = earlier.find(({ film }) => film.url === given.film.url) ?? Annotations.of(given, this);
      embryo.update(given);
      return embryo;
    });
    const wanted = this.embryo?.id ?? data.shown;
    this.open(this.embryos.find(({ id }) => id === wanted) ?? this.embryos[0]);
  }

  open(embryo) {
    const { viewer } = this;
    const isSameFilm = embryo === this.embryo;
    this.notePlace();
    if (!isSameFilm) {
      this.numberForm.close();
      this.selection = null;
    }
    this.embryo = embryo;
    this.rows = rowsOf(this.kinds, embryo);
    const first = this.rows.find((row) => row.event.isDoubtful) ?? this.rows.find((row) => row.index !== null);
    const step = this.stepLeftAt(embryo);
    if (step === null && first) this.selection = { name: first.kind.name, frame: first.frame };
    viewer.load(embryo.name, embryo.film, step ?? first?.place ?? 0);
    this.draw();
    if (!isSameFilm) scrollToSelected(this.list);
  }

  notePlace() {
    const { film, transport: { step } } = this.viewer;
    if (this.embryo) this.kept.places.set(this.embryo.id, { url: film.url, step, hours: film.hours[step] });
  }

  // After a later export, the same hour may be another step.
  stepLeftAt({ id, film }) {
    const place = this.kept.places.get(id);
    if (!place) return null;
    const hasHours = place.hours !== null && !film.hours.includes(null);
    return place.url !== film.url && hasHours ? nearestIndex(film.hours, place.hours) : place.step;
  }

  choose(embryo) {
    this.open(embryo);
    this.refresh();
  }

  moveToEmbryo(direction) {
    this.choose(this.embryos.at((this.embryos.indexOf(this.embryo) + direction) % this.embryos.length));
  }

  get selected() {
    const rows = this.rows.filter((row) => row.kind.name === this.selection?.name);
    return rows.find((row) => row.frame === this.selection.frame) ?? rows[0];
  }

  // A doubt with no frame is looked for from the event before it.
  select(row) {
    this.numberForm.close();
    this.selection = { name: row.kind.name, frame: row.frame };
    if (row.index !== null || (row.isTiming && row.event.isDoubtful)) this.viewer.transport.goTo(row.place);
    this.draw();
    scrollToSelected(this.list);
  }

  // Through every row, so that one with no frame can be said to be not seen. Once the film has
  // been moved away from the selected row, it goes on from the frame on show.
  moveToEvent(direction) {
    const { rows, selected } = this;
    const { step } = this.viewer.transport;
    const hasLeft = !selected || (selected.index !== null && selected.index !== step);
    const ahead = direction > 0 ? rows : rows.toReversed();
    const nextInFilm = ahead.find(({ index }) => index !== null && (index - step) * direction >= 0);
    const nextInList = ahead[ahead.indexOf(selected) + 1];
    const next = (hasLeft && nextInFilm) || nextInList;
    if (next) this.select(next);
  }

  moveToDoubt(direction) {
    const ahead = direction > 0 ? this.rows : this.rows.toReversed();
    const from = ahead.indexOf(this.selected) + 1;
    const doubt = [...ahead.slice(from), ...ahead.slice(0, from)].find((row) => row.event.isDoubtful);
    if (doubt) this.select(doubt);
  }

  mark(kind) {
    if (this.viewer.isBlind) return this.refused(this.embryo, kind.name, "This frame cannot be shown.");
    const { name, marking } = kind;
    const { frame } = this.viewer;
    this.numberForm.close();
    this.selection = { name, frame };
    if (marking === "number") return this.askForNumber(kind);
    if (marking !== "repeated") return this.edit({ name, frames: [frame] });
    this.edit(this.embryo.events[name].frames.includes(frame) ? { name, remove: frame } : { name, add: frame });
  }

  askForNumber({ name, words }) {
    this.viewer.transport.pause();
    this.draw();
    this.numberForm.ask(words, (number) => this.edit({ name, frames: [this.viewer.frame], number }));
  }

  get canAccept() {
    const row = this.selected;
    return Boolean(row) && row.index !== null && row.event.source !== "confirmed";
  }

  get canSayNotSeen() {
    const row = this.selected;
    if (!row || row.kind.marking === "number") return false;
    return row.event.source !== "confirmed" || row.frame !== null;
  }

  get canWithdraw() {
    return this.selected?.event.source === "confirmed";
  }

  accept() {
    if (!this.canAccept) return;
    const { kind, frame, index } = this.selected;
    this.viewer.transport.goTo(index);
    this.edit({ name: kind.name, frames: [frame] });
  }

  sayNotSeen() {
    if (this.canSayNotSeen) this.edit({ name: this.selected.kind.name, frames: [] });
  }

  withdraw() {
    if (!this.canWithdraw) return;
    const { kind, frame } = this.selected;
    const isOneOfSeveral = kind.marking === "repeated" && frame !== null;
    this.edit(isOneOfSeveral ? { name: kind.name, remove: frame } : { name: kind.name, isWithdrawn: true });
  }

  edit(edit) {
    clearTimeout(this.refreshTimer);
    this.list.ariaBusy = true;
    this.dismiss(({ id, name }) => id === this.embryo.id && name === edit.name);
    this.embryo.edit(edit);
    scrollToSelected(this.list);
  }

  changed() {
    if (!this.isClosed) this.draw();
  }

  // It stays until it is dismissed or the event is marked again, since the next key may be down already.
  refused(embryo, name, reason) {
    this.kept.refusals.push({ id: embryo.id, embryoName: embryo.name, name, reason });
    this.drawRefusals();
    this.refresh();
  }

  idle() {
    clearTimeout(this.refreshTimer);
    if (this.embryos.some(({ edits }) => edits.length)) return;
    this.refreshTimer = setTimeout(() => {
      this.refresh();
      this.list.ariaBusy = false;
    }, REFRESH_MILLISECONDS);
  }

  // The time makes each one news to Streamlit.
  refresh() {
    if (!this.isClosed) this.tellPage("shown", { id: this.embryo.id, at: Date.now() });
  }

  dismiss(isDone) {
    this.kept.refusals = this.kept.refusals.filter((refusal) => !isDone(refusal));
    this.drawRefusals();
  }

  drawRefusals() {
    this.notes.replaceChildren();
    const groups = new Map();
    for (const refusal of this.kept.refusals) {
      const key = `${refusal.id} ${refusal.reason}`;
      groups.set(key, [...(groups.get(key) ?? []), refusal]);
    }
    for (const group of groups.values()) {
      const [{ embryoName, reason }] = group;
      const names = [...new Set(group.map(({ name }) => name.replace("_", " ")))].join(", ");
      const note = Object.assign(add(this.notes, "div", "refusal"), { role: "alert" });
      add(note, "span", "", `${embryoName}: ${names} not saved. ${reason}`);
      addButton(note, "✕", () => this.dismiss((refusal) => group.includes(refusal)), { key: "Esc", label: "Dismiss" });
    }
  }

  draw() {
    const { embryo } = this;
    this.rows = rowsOf(this.kinds, embryo);
    const { rows, selected } = this;
    const mark = this.isEditable ? (kind) => this.mark(kind) : null;
    drawRows(this.list, rows, embryo.film, selected, (row) => this.select(row), mark);
    this.drawLabels();
    this.drawEmbryos();
    this.clock.textContent = embryo.film.clock;
    this.clock.classList.toggle("missing", embryo.film.hours.includes(null));

    const doubts = rows.filter((row) => row.event.isDoubtful).map(shortName);
    this.doubtButton.firstChild.textContent = doubts.length ? `To check: ${doubts.join(", ")}` : "No doubts";
    this.doubtButton.disabled = doubts.length === 0;
    if (!this.isEditable) return;
    this.selectedName.textContent = selected ? shortName(selected) : "";
    this.acceptButton.disabled = !this.canAccept;
    this.notSeenButton.disabled = !this.canSayNotSeen;
    this.withdrawButton.disabled = !this.canWithdraw;
  }

  drawLabels() {
    drawLabels(this.viewer.labels, this.rows, this.viewer.transport.lastStep, (row) => this.select(row));
  }

  drawEmbryos() {
    this.nextButton.hidden = this.embryos.length < 2;
    this.embryoList.replaceChildren();
    for (const embryo of this.embryos) {
      const { name, doubts } = embryo;
      const label = doubts ? `${name}, ${doubts} to check` : name;
      const button = addButton(this.embryoList, name, () => this.choose(embryo), { label });
      button.ariaPressed = embryo === this.embryo;
      if (doubts) add(button, "span", "count", doubts);
    }
  }

  close() {
    this.isClosed = true;
    this.notePlace();
    this.viewer.close();
    this.stopListening();
    this.sizeWatcher.disconnect();
  }
}

// Streamlit calls this with each drawing of the page, and what it returns when the widget goes.
export default function ({ data, parentElement, setStateValue }) {
  const root = parentElement.querySelector(".root");
  if (root.player?.isClosed ?? true) {
    root.replaceChildren();
    root.player = new Player(root, data);
  }
  root.player.update(data, setStateValue);
  return () => root.isConnected || root.player.close();
}
