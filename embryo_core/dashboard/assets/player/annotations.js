// One embryo's events: those that are saved, with the marks that are on their way laid over them.
// server/marking.py says what an event holds.
const CHANGED_MEANWHILE = 409;
const NO_ANSWER = "The server did not answer.";

// Those with marks on their way, by address. They outlive a player that is closed meanwhile.
const saving = new Map();
addEventListener("beforeunload", (leaving) => saving.size && leaving.preventDefault());

// An edit names an event and gives its `frames` (and `number`), or one frame to `add` or `remove`,
// or says that it `isWithdrawn`. The mark that is sent is the person's whole word on that event.
function markOf(edit, event) {
  const { name, number = "", isWithdrawn = false } = edit;
  if (edit.frames || isWithdrawn) return { name, frames: edit.frames ?? [], number, is_withdrawn: isWithdrawn };
  const kept = event.source === "confirmed" ? event.frames.filter((frame) => frame !== edit.remove) : [];
  const frames = [...new Set("add" in edit ? [...kept, edit.add] : kept)].sort((one, other) => one - other);
  return { name, frames, number, is_withdrawn: frames.length === 0 };
}

function asIfSaved(mark) {
  const source = mark.is_withdrawn ? null : "confirmed";
  return { frames: mark.frames, source, state: "saving…", isDoubtful: false, sheetHours: null, value: mark.number || null };
}

class Annotations {
  // `listener` is told `changed(annotations)`, `refused(annotations, name, reason)` and `idle()`.
  static of(embryo, listener) {
    const annotations = saving.get(embryo.film.url) ?? new Annotations(embryo);
    return Object.assign(annotations, { listener });
  }

  constructor({ id, name, film, annotations }) {
    Object.assign(this, { id, name, film, saved: annotations, edits: [] });
  }

  get events() {
    const events = { ...this.saved.events };
    for (const edit of this.edits) events[edit.name] = asIfSaved(markOf(edit, events[edit.name]));
    return events;
  }

  get doubts() {
    return Object.values(this.events).filter((event) => event.isDoubtful).length;
  }

  // From a drawing of the page, which may be older than our last mark. Marks on their way keep the
  // version that they were made on, so that they cannot overwrite what the person has not seen.
  update({ name, film, annotations }) {
    if (this.edits.length === 0 && annotations.version >= this.saved.version) {
      Object.assign(this, { name, film, saved: annotations });
    }
  }

  edit(edit) {
    this.edits.push(edit);
    this.listener.changed(this);
    if (this.edits.length === 1) this.sendAll();
  }

  // One at a time, since each must carry the version that the one before it left.
  async sendAll() {
    saving.set(this.film.url, this);
    while (this.edits.length) {
      const [edit] = this.edits;
      const refusal = await this.send(markOf(edit, this.saved.events[edit.name]));
      const done = this.edits.splice(0, refusal?.status === CHANGED_MEANWHILE ? Infinity : 1);
      if (refusal) for (const { name } of done) this.listener.refused(this, name, refusal.reason);
      this.listener.changed(this);
    }
    saving.delete(this.film.url);
    this.listener.idle();
  }

  // Returns why it was refused, if it was.
  async send(mark) {
    const body = JSON.stringify({ ...mark, version: this.saved.version });
    try {
      const reply = await fetch(this.film.url, { method: "POST", body, keepalive: true });
      if (!reply.ok) return { status: reply.status, reason: await reply.text() };
      this.saved = await reply.json();
      return null;
    } catch {
      return { reason: NO_ANSWER };
    }
  }
}
