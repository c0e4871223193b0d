// An embryo's events as a list in order of time, and as labels over the slider.
const LABEL_LINES = 2;
const LABEL_GAP_PIXELS = 3;

// A row for each kind of event, and one more for each time that a repeated one came again.
// A timing with no frame keeps its place in development. Any other row with none comes last.
function rowsOf(kinds, { events, film }) {
  let reached = 0;
  const rows = kinds.flatMap((kind) => {
    const event = events[kind.name];
    return (event.frames.length ? event.frames : [null]).map((frame) => {
      const found = film.numbers.indexOf(frame);
      const index = found < 0 ? null : found;
      const isTiming = kind.marking === "onset";
      if (isTiming) reached = Math.max(reached, index ?? 0);
      const place = index ?? (isTiming ? reached : film.numbers.length);
      return { kind, event, frame, index, place, isTiming };
    });
  });
  return rows.sort((one, other) => one.place - other.place);
}

function shortName({ kind, isTiming }) {
  return isTiming ? kind.name : kind.words;
}

function whenOf({ kind, event, index }, film) {
  if (event.sheetHours !== null) return `${event.sheetHours.toFixed(1)} h`;
  if (index !== null) return timeLabel(film, index);
  if (event.source === null || event.frames.length) return "";
  return kind.marking === "onset" || kind.marking === "choice" || event.source === "confirmed" ? "not seen" : "";
}

// A number, or what a sheet says of a sign.
function valueOf({ kind, event }) {
  const isWorthSaying = kind.marking === "number" || event.source === "sheet";
  return isWorthSaying && event.value !== null ? `: ${event.value}` : "";
}

function standingOf({ event }) {
  return event.isDoubtful ? "doubtful" : (event.source ?? "unmarked");
}

// Without `mark`, a row has no button to mark it with.
function drawRows(list, rows, film, selected, select, mark) {
  const { scrollTop } = list;
  list.replaceChildren();
  for (const row of rows) {
    const line = Object.assign(add(list, "div", `event ${standingOf(row)}`), { role: "row", ariaSelected: row === selected });
    line.onclick = () => select(row);
    const addCell = (className, text) => Object.assign(add(line, "span", className, text), { role: "cell" });
    const name = addCell("name");
    if (row.isTiming) add(name, "b", "", row.kind.name);
    add(name, "span", "", row.kind.words + valueOf(row));
    addCell("when", whenOf(row, film));
    addCell("state", row.event.state);
    if (!mark) continue;
    const markHere = (click) => {
      click.stopPropagation();
      mark(row.kind);
    };
    const options = { key: row.kind.key.toUpperCase(), label: `Mark ${shortName(row)} here` };
    addButton(addCell("act"), "Mark", markHere, options);
  }
  list.scrollTop = scrollTop;
}

// Only the list scrolls. The page must not move from under the film.
function scrollToSelected(list) {
  const line = list.querySelector("[aria-selected=true]")?.getBoundingClientRect();
  const box = list.getBoundingClientRect();
  if (line) list.scrollTop += Math.min(line.top - box.top, 0) + Math.max(line.bottom - box.bottom, 0);
}

// Every event gets a tick. A timing gets its name too, on the first line that has room for it.
function drawLabels(strip, rows, lastIndex, select) {
  strip.replaceChildren();
  const width = strip.clientWidth;
  const freeFrom = new Array(LABEL_LINES).fill(-Infinity);
  for (const row of rows.filter(({ index }) => index !== null)) {
    const x = (row.index / Math.max(lastIndex, 1)) * width;
    const tick = add(strip, "i", `tick ${standingOf(row)}`);
    tick.style.left = `${x}px`;
    if (!row.isTiming) continue;
    const label = add(strip, "span", `label ${standingOf(row)}`, row.kind.name);
    const centred = clamp(x - label.offsetWidth / 2, 0, width - label.offsetWidth);
    const soonestFree = freeFrom.indexOf(Math.min(...freeFrom));
    const line = freeFrom[0] <= centred ? 0 : soonestFree;
    const left = Math.max(centred, freeFrom[line]);
    if (left > x || left + label.offsetWidth > width + 1) {
      label.remove();
      continue;
    }
    freeFrom[line] = left + label.offsetWidth + LABEL_GAP_PIXELS;
    label.style.cssText = `left:${left}px;--line:${line}`;
    label.onclick = () => select(row);
  }
}
