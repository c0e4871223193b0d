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

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".ec-panel");
  if (!window.panelDrafts.has(data.draft)) window.panelDrafts.set(data.draft, new Map());
  const draft = window.panelDrafts.get(data.draft);

  if (root.drawn !== data.html) {
    const focused = root.contains(document.activeElement) && document.activeElement.dataset.press;
    root.innerHTML = root.drawn = data.html;
    restoreDraft(root, draft);
    if (focused) root.querySelector(`[data-press="${focused}"]`)?.focus({ preventScroll: true });
  }

  root.oninput = ({ target }) => {
    if (target.matches("[data-stored]")) markIfEdited(target, draft);
  };
  root.onkeydown = (event) => {
    if (event.key !== "Enter" || !event.target.matches("input[data-stored]")) return;
    moveDown(event.target);
  };
  root.onreset = () => {
    draft.clear();
    for (const field of root.querySelectorAll(".ec-edited")) field.classList.remove("ec-edited");
  };
  root.onsubmit = (event) => event.preventDefault();
  root.onclick = (event) => {
    const pressed = event.target.closest("[data-press]");
    const opensNewTab = pressed?.href && (event.ctrlKey || event.metaKey || event.shiftKey);
    if (!pressed || opensNewTab) return;
    event.preventDefault();
    const edited = [...root.querySelectorAll(".ec-edited")].map((field) => [field.name, field.value]);
    setTriggerValue("press", { name: pressed.dataset.press, typed: Object.fromEntries(edited) });
  };
}
