// Shows the server's HTML, and sends back a press with whatever has been typed.
// What is typed and not yet saved outlasts a redrawing, unless the value beneath it has changed.
window.panelDrafts ??= new Map();
const PATIENCE_MILLISECONDS = 6000;
const UNANSWERED = "The dashboard did not answer. Reload the page, and see what is recorded.";

function restoreDraft(root, draft) {
  for (const field of root.querySelectorAll("[data-stored]")) {
    const typed = draft.get(field.name);
    if (typed?.over === field.dataset.stored) field.value = typed.value;
    markIfEdited(field, draft);
  }
}

function markIfEdited(field, draft) {
  const isEdited = field.value !== field.dataset.stored;
  field.classList.toggle("ec-edited", isEdited);
  if (isEdited) draft.set(field.name, { value: field.value, over: field.dataset.stored });
  else draft.delete(field.name);
}

// Enter goes down a column, as in a spreadsheet.
function moveDown(field) {
  const column = field.closest("td").cellIndex;
  const below = field.closest("tr").nextElementSibling?.cells[column]?.querySelector("[data-stored]");
  below?.focus();
  below?.select?.();
}

function typedIn(root) {
  return Object.fromEntries([...root.querySelectorAll(".ec-edited")].map((each) => [each.name, each.value]));
}

function draftOf(data) {
  const name = `${data.inDemo}/${data.key}`;
  if (!window.panelDrafts.has(name)) {
    window.panelDrafts.set(name, Object.assign(new Map(), { key: data.key, inDemo: data.inDemo, sent: {} }));
  }
  return window.panelDrafts.get(name);
}

// What was typed while the save was under way is still a draft.
function dropSaved(draft) {
  for (const [name, value] of Object.entries(draft.sent)) {
    if (draft.get(name)?.value === value) draft.delete(name);
  }
}

function unsavedPanels(inDemo) {
  const drafts = [...window.panelDrafts.values()];
  return drafts.filter((draft) => draft.size && draft.inDemo === inDemo).map((draft) => draft.key);
}

// Streamlit follows the address as it does after Back, and so the history gets one entry.
function goTo(address) {
  history.pushState(null, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}

// They go one at a time, since a second would take the place of one that is still waiting.
class Presses {
  waiting = [];
  address = null;

  constructor(root) {
    this.root = root;
  }

  add(press) {
    if (this.waiting.some((other) => other.name === press.name)) return;
    this.waiting.push({ ...press, id: String(Math.random()) });
    if (this.waiting.length === 1) this.next();
  }

  thenGoTo(address) {
    this.address = address;
    if (!this.waiting.length) this.next();
  }

  answered(id) {
    if (!this.waiting.length || this.waiting[0].id !== id) return;
    this.waiting.shift();
    this.next();
  }

  next() {
    clearInterval(this.watch);
    this.root.ariaBusy = this.waiting.length > 0;
    if (this.waiting.length) {
      this.watch = setInterval(() => this.giveUpIfIdle(), PATIENCE_MILLISECONDS);
      this.send("press", this.waiting[0]);
    } else if (this.address) {
      goTo(this.address);
    }
  }

  giveUpIfIdle() {
    const isBusy = document.querySelector("[data-test-script-state=running]");
    if (isBusy && document.querySelector("[data-test-connection-state=CONNECTED]")) return;
    this.waiting = [];
    this.address = null;
    this.next();
    if (this.root.isConnected) dispatchEvent(new CustomEvent("ec-failed", { detail: UNANSWERED }));
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".ec-panel");
  const draft = draftOf(data);
  const hasBeenSaved = draft.saves !== data.saves;
  draft.saves = data.saves;
  if (hasBeenSaved) dropSaved(draft);

  if (root.drawn !== data.html || hasBeenSaved) {
    const focused = root.contains(document.activeElement) && document.activeElement.dataset.press;
    root.innerHTML = root.drawn = data.html;
    restoreDraft(root, draft);
    if (focused) root.querySelector(`[data-press="${focused}"]`)?.focus({ preventScroll: true });
  }

  root.presses ??= new Presses(root);
  root.presses.send = setTriggerValue;
  root.presses.answered(data.answered);

  root.oninput = ({ target }) => {
    if (target.matches("[data-stored]")) markIfEdited(target, draft);
  };
  root.onkeydown = (event) => {
    if (event.key === "Enter" && event.target.matches("input[data-stored]")) moveDown(event.target);
  };
  root.onreset = () => {
    draft.clear();
    for (const field of root.querySelectorAll(".ec-edited")) field.classList.remove("ec-edited");
  };
  root.onsubmit = (event) => event.preventDefault();
  root.onclick = (event) => {
    const pressed = event.target.closest("a, [data-press]");
    if (!pressed || (pressed.href && (event.ctrlKey || event.metaKey || event.shiftKey))) return;
    event.preventDefault();
    if (pressed.href) return root.presses.thenGoTo(pressed.href);
    draft.sent = typedIn(root);
    root.presses.add({ name: pressed.dataset.press, typed: draft.sent, unsaved: unsavedPanels(data.inDemo) });
  };
}
