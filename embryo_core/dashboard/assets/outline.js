// A picture with the embryo's outline. A click moves it; buttons resize it or reset it.
// Every measure is a share of the picture's width, as a margin's percentage is.
const UNKNOWN_CIRCLE = [0.5, 0.5, 0.2];
const RESIZE_STEP = 1.07;

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".root");
  root.innerHTML = `<div class="holder"><img alt=""><div class="ring"></div></div>
    <div class="row"><span class="muted"></span>
    <button title="Smaller">−</button><button title="Larger">+</button><button title="Find it again">↺</button></div>`;
  const image = root.querySelector("img");
  if (data.picture) image.src = data.picture;
  root.querySelector("span").textContent = data.caption;

  const [x, y, radius] = data.circle ?? UNKNOWN_CIRCLE;
  const ring = root.querySelector(".ring");
  ring.hidden = !data.circle;
  ring.style.cssText = `top:0;left:${x * 100}%;margin-top:${y * 100}%;width:${radius * 200}%`;

  const [smaller, larger, findAgain] = root.querySelectorAll("button");
  for (const button of [smaller, larger, findAgain]) button.hidden = !data.editable;
  if (!data.editable) return;

  const move = (circle) => setTriggerValue("moved", { circle });
  smaller.onclick = () => move([x, y, radius / RESIZE_STEP]);
  larger.onclick = () => move([x, y, radius * RESIZE_STEP]);
  findAgain.onclick = () => move(null);
  image.onclick = (click) => move([click.offsetX / image.width, click.offsetY / image.width, radius]);
  root.querySelector(".holder").classList.add("editable");
}
