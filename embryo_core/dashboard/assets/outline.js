// A picture with the embryo's outline. A click moves it; buttons resize it or reset it.
export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".root");
  root.innerHTML = `<div class="holder"><img alt=""><div class="ring"></div></div>
    <div class="row"><span class="muted"></span>
    <button title="Smaller">−</button><button title="Larger">+</button><button title="Find it again">↺</button></div>`;
  const [holder, image, ring, caption] = [".holder", "img", ".ring", "span"].map((s) => root.querySelector(s));
  const [x, y, radius] = data.circle ?? [0.5, 0.5, 0.2];
  if (data.picture) image.src = data.picture;
  caption.textContent = data.caption;
  ring.hidden = !data.circle;
  // Every measure is a share of the picture's width, as a margin's percentage is.
  ring.style.cssText = `top:0;left:${x * 100}%;margin-top:${y * 100}%;width:${radius * 200}%`;

  const move = (circle) => setTriggerValue("moved", { circle });
  const circles = [[x, y, radius / 1.07], [x, y, radius * 1.07], null];
  root.querySelectorAll("button").forEach((button, index) => {
    button.hidden = !data.editable;
    button.onclick = () => move(circles[index]);
  });
  if (data.editable) {
    holder.classList.add("editable");
    image.onclick = (click) => move([click.offsetX / image.width, click.offsetY / image.width, radius]);
  }
}
