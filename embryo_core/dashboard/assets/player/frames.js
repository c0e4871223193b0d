// Fetches a film's frames ahead of need, and paints them. server/films.py says what is sent.
const HEADER_BYTES = 8;
// Frames are kept as JPEGs. Past this, those furthest from the one on show make room.
const MOST_BYTES = (navigator.deviceMemory <= 4 ? 300 : 650) * 1e6;
// A video is decoded from its start for each request, so blocks are few and long.
const FEWEST_IN_BLOCK = 250;
const MOST_BLOCKS = 16;
// So that a film of 1,000 frames gets one whole plane before the next.
const BLOCKS_AS_FAR_AS_A_PLANE = 4;
const FETCHED_AROUND_A_JUMP = 8;
const RETRY_MILLISECONDS = 3000;
const FILM_HAS_CHANGED = 409;

// Calls `receive` with each frame's index and JPEG as it arrives.
async function fetchFrames(url, query, signal, receive) {
  const reply = await fetch(`${url}&${new URLSearchParams(query)}`, { signal });
  if (!reply.ok) throw Object.assign(new Error(await reply.text()), { status: reply.status });
  const reader = reply.body.getReader();
  let bytes = new Uint8Array();
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const joined = new Uint8Array(bytes.length + part.value.length);
    joined.set(bytes);
    joined.set(part.value, bytes.length);
    bytes = joined;
    while (bytes.length >= HEADER_BYTES) {
      const header = new DataView(bytes.buffer, bytes.byteOffset);
      const end = HEADER_BYTES + header.getUint32(4);
      if (bytes.length < end) break;
      receive(header.getUint32(0), bytes.slice(HEADER_BYTES, end));
      bytes = bytes.subarray(end);
    }
  }
}

// One embryo's frames in every plane. A plane is given by its place among the film's planes.
class FrameStore {
  constructor(film, onChange, onOutdated) {
    Object.assign(this, { film, onChange, onOutdated, bytes: 0, count: 0, hasFailed: false });
    const count = film.numbers.length;
    // A JPEG, null if the frame cannot be read, or undefined until that is known.
    this.pictures = film.planes.map(() => new Array(count));
    this.blockSize = Math.max(FEWEST_IN_BLOCK, Math.ceil(count / MOST_BLOCKS));
    this.blocks = film.planes.flatMap((_, plane) =>
      Array.from({ length: Math.ceil(count / this.blockSize) }, (_, place) => {
        const start = place * this.blockSize;
        return { plane, place, start, stop: Math.min(start + this.blockSize, count), isWhole: false };
      }),
    );
    this.stopper = new AbortController();
  }

  get loadedShare() {
    return this.count / (this.film.numbers.length * this.film.planes.length);
  }

  // Says which frame is on show. It is fetched first, and the others by their distance from it.
  want(plane, index) {
    Object.assign(this, { plane, index });
    if (this.hasFailed || this.stopper.signal.aborted) return;
    if (!this.isFetchingShown) this.fetchShown();
    if (!this.isFetchingRest) this.fetchRest();
  }

  close() {
    this.stopper.abort();
  }

  async fetchShown() {
    this.isFetchingShown = true;
    while (this.pictures[this.plane][this.index] === undefined) {
      const start = Math.max(this.index - FETCHED_AROUND_A_JUMP, 0);
      const stop = Math.min(this.index + FETCHED_AROUND_A_JUMP + 1, this.film.numbers.length);
      if (!(await this.fetch({ plane: this.plane, start, stop }))) break;
    }
    this.isFetchingShown = false;
  }

  async fetchRest() {
    this.isFetchingRest = true;
    for (let block = this.nextBlock(); block; block = this.nextBlock()) {
      if (!(await this.fetch(block))) break;
      block.isWhole = true;
    }
    this.isFetchingRest = false;
    this.onChange();
  }

  // The nearest that is missing, if there is room for it or room can be made.
  nextBlock() {
    const distance = (block) =>
      Math.abs(block.place - Math.floor(this.index / this.blockSize)) +
      Math.abs(block.plane - this.plane) * BLOCKS_AS_FAR_AS_A_PLANE;
    const nearestFirst = this.blocks.toSorted((one, other) => distance(one) - distance(other));
    const next = nearestFirst.find((block) => !block.isWhole);
    while (next && this.bytes > MOST_BYTES) {
      const furthest = nearestFirst.pop();
      if (distance(furthest) <= distance(next)) return null;
      for (let index = furthest.start; index < furthest.stop; index++) this.keep(furthest.plane, index, undefined);
      furthest.isWhole = false;
    }
    return next;
  }

  keep(plane, index, picture) {
    const replaced = this.pictures[plane][index];
    this.bytes += (picture?.length ?? 0) - (replaced?.length ?? 0);
    this.count += Boolean(picture) - Boolean(replaced);
    this.pictures[plane][index] = picture;
  }

  // Whether it succeeded.
  async fetch({ plane, start, stop }) {
    const query = { size: "large", plane: this.film.planes[plane], start, stop };
    try {
      await fetchFrames(this.film.url, query, this.stopper.signal, (index, picture) => {
        this.keep(plane, index, picture);
        if (plane === this.plane && index === this.index) this.onChange();
      });
    } catch (error) {
      if (!this.stopper.signal.aborted) this.fail(error);
      return false;
    }
    for (let index = start; index < stop; index++) this.pictures[plane][index] ??= null;
    this.onChange();
    return true;
  }

  fail(error) {
    if (this.hasFailed) return;
    this.hasFailed = true;
    this.onChange();
    if (error.status === FILM_HAS_CHANGED) return this.onOutdated();
    setTimeout(() => {
      this.hasFailed = false;
      this.want(this.plane, this.index);
    }, RETRY_MILLISECONDS);
  }
}

// Paints JPEGs. While one is being decoded, only the latest of those that follow is remembered.
class Screen {
  constructor(parent) {
    this.canvas = Object.assign(add(parent, "canvas"), { role: "img" });
  }

  async paint(picture, label) {
    this.wanted = { picture, label };
    if (this.isPainting) return;
    this.isPainting = true;
    while (this.painted?.picture !== this.wanted.picture) {
      const next = this.wanted;
      const bitmap = await createImageBitmap(new Blob([next.picture])).catch(() => null);
      // A picture that was cleared meanwhile may be of another embryo.
      if (!this.wanted) break;
      if (bitmap) this.draw(bitmap, next.label);
      this.painted = next;
    }
    this.isPainting = false;
  }

  draw(bitmap, label) {
    Object.assign(this.canvas, { width: bitmap.width, height: bitmap.height, ariaLabel: label });
    this.canvas.getContext("2d").drawImage(bitmap, 0, 0);
    bitmap.close();
  }

  clear() {
    this.wanted = this.painted = null;
    this.canvas.ariaLabel = "";
    this.canvas.getContext("2d").clearRect(0, 0, this.canvas.width, this.canvas.height);
  }
}
