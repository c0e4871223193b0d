// Shows the server's HTML, and sends back a press with whatever has been typed.
// What is typed and not yet saved outlasts a redrawing, unless the value beneath it has changed.
window.panelDrafts ??= new Map();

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
  if (window.panelDrafts.get(name)?.saves !== data.saves) {
    window.panelDrafts.set(name, Object.assign(new Map(), { key: data.key, inDemo: data.inDemo, saves: data.saves }));
  }
  return window.panelDrafts.get(name);
}

function unsavedPanels(inDemo) {
  const drafts = [...window.panelDrafts.values()];
  return drafts.filter((draft) => draft.size && draft.inDemo === inDemo).map((draft) => draft.key);
}

// Streamlit follows the address as it does after Back, and so the history gets one entry.
function followLink(event, link) {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(null, "", link.href);
  dispatchEvent(new PopStateEvent("popstate"));
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".ec-panel");
  const draft = draftOf(data);

  if (root.drawn !== data.html || root.draft !== draft) {
    const focused = root.contains(document.activeElement) && document.activeElement.dataset.press;
    root.innerHTML = root.drawn = data.html;
    root.draft = draft;
    restoreDraft(root, draft);
    if (focused) root.querySelector(`[data-press="${focused}"]`)?.focus({ preventScroll: true });
  }

  // Presses go one at a time, since a second would take the place of one that is still waiting.
  root.presses ??= [];
  const sendNext = () => root.presses.length && setTriggerValue("press", root.presses[0]);
  if (root.drawnAt !== data.drawnAt) {
    root.drawnAt = data.drawnAt;
    root.presses.shift();
    root.ariaBusy = Boolean(root.presses.length);
    sendNext();
  }

  function press(name) {
    if (root.presses.some((waiting) => waiting.name === name)) return;
    root.presses.push({ name, typed: typedIn(root), unsaved: unsavedPanels(data.inDemo) });
    root.ariaBusy = true;
    if (root.presses.length === 1) sendNext();
  }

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
    if (pressed?.href) followLink(event, pressed);
    else if (pressed) press(pressed.dataset.press);
  };
}
