// Gives the page's keys to a player, unless they are meant for something else.
const TAKES_ALL_KEYS = "input:not(.slider), textarea, select, [contenteditable]";
// While one is open, a person may start to type before a field has the focus.
const POPUPS = "[role=dialog], [role=menu], [data-testid=stPopoverBody]";
const CONTROLS = "button, a, summary, [role=tab]";

// The digit that is printed on a key. On AZERTY, the top row types something else without Shift.
function digitOf(press) {
  return /^Digit(\d)$/.exec(press.code)?.[1];
}

// A small letter, a digit, or the key's standard name. In other alphabets, a key's place counts.
function nameOf(press) {
  const isOtherAlphabet = /^\P{Script=Latin}$/u.test(press.key) && /^\p{L}$/u.test(press.key);
  const letter = isOtherAlphabet ? /^Key(\w)$/.exec(press.code)?.[1] : undefined;
  const name = digitOf(press) ?? letter ?? press.key ?? "";
  return name.length === 1 ? name.toLowerCase() : name;
}

function isInView(element) {
  const { top, bottom } = element.getBoundingClientRect();
  const middle = (top + bottom) / 2;
  return middle > 0 && middle < innerHeight;
}

// `commands` gives what each key does. Returns a function that stops listening.
function listenToKeys(root, picture, commands) {
  const listen = (press) => {
    const [target] = press.composedPath();
    const name = nameOf(press);
    if (press.ctrlKey || press.altKey || press.metaKey || press.isComposing) return;
    if (target.closest?.(TAKES_ALL_KEYS) || !isInView(picture)) return;
    if ([...document.querySelectorAll(POPUPS)].some((popup) => popup.getClientRects().length)) return;
    const isArrow = name.startsWith("Arrow");
    const pressesControl = (name === "Enter" || name === " ") && target.closest?.(CONTROLS);
    if (pressesControl || (isArrow && target.closest?.("[role=tab]"))) return;
    const command = commands()[name];
    if (!command) return;
    // Streamlit has keys of its own, such as R.
    press.stopPropagation();
    press.preventDefault();
    root.focus({ preventScroll: true });
    if (isArrow || !press.repeat) command(press.shiftKey);
  };
  addEventListener("keydown", listen, true);
  root.tabIndex = -1;
  const takeFocus = () => root.focus({ preventScroll: true });
  root.onpointerdown = (press) => press.target.closest("form") || takeFocus();
  // The link or tab that led here would otherwise keep Enter and the arrows.
  if (!document.activeElement?.closest(TAKES_ALL_KEYS)) takeFocus();
  return () => removeEventListener("keydown", listen, true);
}
