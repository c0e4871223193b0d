// Builds the player's elements. Text from data goes in as text only.
function add(parent, kind, className = "", text = "") {
  return parent.appendChild(Object.assign(document.createElement(kind), { className, textContent: text }));
}

// `key` is shown on it, where there is a keyboard.
function addButton(parent, text, onclick, { key = "", label = text, className = "" } = {}) {
  const button = Object.assign(add(parent, "button", className), { onclick, ariaLabel: label });
  add(button, "span", "", text);
  if (key) add(button, "kbd", "", key);
  if (label !== text) button.title = label;
  // If a click left the focus here, Space and Enter would press the button again.
  button.onmousedown = (press) => press.preventDefault();
  return button;
}

function clamp(value, lowest, highest) {
  return Math.max(lowest, Math.min(value, highest));
}

// The index of the value nearest to `wanted`, among values that are in order.
function nearestIndex(values, wanted) {
  let [low, high] = [0, values.length - 1];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (values[middle] <= wanted) low = middle;
    else high = middle;
  }
  return wanted - values[low] <= values[high] - wanted ? low : high;
}

function timeLabel(film, index) {
  const hours = film.hours[index];
  return hours === null ? `frame ${film.numbers[index]}` : `${hours.toFixed(1)} h`;
}
