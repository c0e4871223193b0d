// For every page: a double click acts once, an answer stands beside the button that was pressed,
// and a download is fetched and saved.
(() => {
  if (window.hasPressWatch) return;
  window.hasPressWatch = true;

  const ACTING = ".ec-panel a, [data-press], [data-download], .stButton button, .stFormSubmitButton button";
  const SAME_PRESS_MILLISECONDS = 400;
  const SAVING_MILLISECONDS = 60000;
  const GAP = 8;
  let last = { button: null, at: 0 };
  let anchor = null;

  function isRepeat(event, button) {
    // The second click of two may land on whatever has moved under the pointer.
    if (event.detail > 1) return true;
    const isBusy = document.querySelector("[data-test-script-state=running]") !== null;
    return button === last.button && (isBusy || SAME_PRESS_MILLISECONDS > event.timeStamp - last.at);
  }

  function notePress(event) {
    // Dialogs stand outside the app, and so would not know whether it is light or dark.
    document.body.style.colorScheme = getComputedStyle(document.querySelector(".stApp")).colorScheme;
    const button = event.target.closest?.(ACTING);
    if (!button) return;
    if (isRepeat(event, button)) {
      event.preventDefault();
      event.stopPropagation();
      return;
    }
    last = { button, at: event.timeStamp };
    // A dialog has closed by the time of its answer, which goes to the button that opened it.
    if (button.closest(".stDialog") || button.href) return;
    anchor = { button, box: button.getBoundingClientRect(), path: location.pathname };
    if (button.dataset.download) download(button);
  }

  async function download(button) {
    button.disabled = true;
    try {
      const reply = await fetch(button.dataset.download, { method: "POST" });
      if (!reply.ok) return sayFailed(await reply.text());
      const link = document.createElement("a");
      link.href = URL.createObjectURL(await reply.blob());
      link.download = button.dataset.name;
      link.click();
      setTimeout(() => URL.revokeObjectURL(link.href), SAVING_MILLISECONDS);
    } catch {
      sayFailed("The dashboard did not answer, so nothing was saved.");
    } finally {
      button.disabled = false;
    }
  }

  function sayFailed(words) {
    const answer = Object.assign(document.createElement("div"), { className: "ec-answer" });
    const notice = { className: "ec-notice ec-error", role: "alert", textContent: words };
    answer.append(Object.assign(document.createElement("div"), notice));
    document.querySelector(".stApp").append(answer);
  }

  function clamp(value, most) {
    return Math.max(GAP, Math.min(value, most - GAP));
  }

  function follow(answer) {
    if (!answer.isConnected || anchor?.path !== location.pathname) return;
    if (anchor.button.checkVisibility()) anchor.box = anchor.button.getBoundingClientRect();
    const { left, top, bottom } = anchor.box;
    const fitsBelow = innerHeight > bottom + answer.offsetHeight + 2 * GAP;
    const y = fitsBelow ? bottom + GAP : top - answer.offsetHeight - GAP;
    answer.style.translate = "none";
    answer.style.left = `${clamp(left, innerWidth - answer.offsetWidth)}px`;
    answer.style.top = `${clamp(y, innerHeight - answer.offsetHeight)}px`;
    requestAnimationFrame(() => follow(answer));
  }

  function dismissAnswer() {
    for (const answer of document.querySelectorAll(".ec-answer")) answer.remove();
  }

  addEventListener("click", notePress, true);
  addEventListener("ec-failed", (event) => sayFailed(event.detail));
  addEventListener("mousedown", (event) => event.detail > 1 || dismissAnswer(), true);
  addEventListener("animationstart", (event) => {
    if (event.animationName === "ec-answer-in") follow(event.target);
  });
  addEventListener("animationend", (event) => {
    if (event.animationName === "ec-answer-out") dismissAnswer();
  });
})();
