// Asks for a number, such as a count of pronuclei, over the film.
const NUMBER_PATTERN = "[0-9]+([.,][0-9]+)?";

class NumberForm {
  constructor(parent, onClose) {
    this.onClose = onClose;
    this.form = Object.assign(add(parent, "form", "number"), { hidden: true });
    const label = add(this.form, "label");
    this.words = add(label, "span");
    this.input = Object.assign(add(label, "input"), { inputMode: "decimal", pattern: NUMBER_PATTERN, required: true });
    addButton(this.form, "Save", null, { key: "Enter" });
    addButton(this.form, "Cancel", () => this.close(), { key: "Esc" }).type = "button";
    this.input.onkeydown = (press) => {
      press.stopPropagation();
      if (press.key === "Escape") this.close();
      if (!digitOf(press) || press.ctrlKey || press.altKey || press.metaKey) return;
      press.preventDefault();
      this.type(digitOf(press));
    };
  }

  get isOpen() {
    return !this.form.hidden;
  }

  // After a click on the film, a digit still belongs to the number that was asked for.
  get commands() {
    const digits = Object.fromEntries([..."0123456789"].map((digit) => [digit, () => this.type(digit)]));
    return { ...digits, Enter: () => this.form.requestSubmit(), Escape: () => this.close() };
  }

  type(digit) {
    const { input } = this;
    input.focus({ preventScroll: true });
    input.setRangeText(digit, input.selectionStart, input.selectionEnd, "end");
  }

  ask(words, answer) {
    this.words.textContent = words;
    this.input.value = "";
    this.form.hidden = false;
    this.form.onsubmit = (submitting) => {
      submitting.preventDefault();
      this.close();
      answer(this.input.value);
    };
    this.input.focus({ preventScroll: true });
  }

  close() {
    if (!this.isOpen) return;
    this.form.hidden = true;
    this.onClose();
  }
}
