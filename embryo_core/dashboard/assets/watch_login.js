// A tab belongs to one login in one role, which its badge names (server/tabs.py). Once the browser
// holds another, or none, the patient goes off the screen.
window.watchLogin ??= ({ badge, route, header, idleSeconds, atOnce }) => {
  if (window.checkLogin) return window.checkLogin();

  const BETWEEN_CHECKS_MILLISECONDS = 2000;
  const TRUSTED_MILLISECONDS = 10000;
  const plainFetch = window.fetch.bind(window);
  const loginOf = (anyBadge) => anyBadge.split("/")[0];
  let confirmedAt = Date.now();
  let hasLeft = false;

  function cover(isCovered) {
    document.documentElement.style.opacity = isCovered ? "0" : "";
    document.documentElement.inert = isCovered;
  }

  function leaveFor(path) {
    hasLeft = true;
    // The next page may be long in coming, or never come.
    cover(true);
    location.replace(window.keepsDemoAddress ? `${path}?demo=1` : path);
  }

  // Empty if the browser has no login, and null if the server does not say.
  async function browsersBadge() {
    try {
      const reply = await plainFetch(route, { signal: AbortSignal.timeout(TRUSTED_MILLISECONDS) });
      if (reply.ok) return await reply.text();
      return reply.status === 401 ? "" : null;
    } catch {
      return null;
    }
  }

  async function check() {
    const present = await browsersBadge();
    if (hasLeft) return;
    if (present === null) {
      // Nothing has used the login for all that time, so it has ended.
      if (Date.now() - confirmedAt > idleSeconds * 1000) leaveFor("/login");
      else cover(false);
    } else if (!present || loginOf(present) !== loginOf(badge)) {
      leaveFor("/login");
    } else if (present !== badge) {
      // The new role may not have this page.
      leaveFor("/");
    } else {
      confirmedAt = Date.now();
      cover(false);
    }
  }

  // A tab that has slept shows nothing until it knows.
  function wake() {
    if (Date.now() - confirmedAt > TRUSTED_MILLISECONDS) cover(true);
    check();
  }

  window.checkLogin = check;
  window.fetch = async (resource, options) => {
    const request = new Request(resource, options);
    request.headers.set(header, badge);
    const reply = await plainFetch(request);
    if (reply.status === 401) check();
    return reply;
  };

  // A background tab's own timers run only once a minute. A worker's keep time.
  const ticking = `setInterval(() => postMessage(""), ${BETWEEN_CHECKS_MILLISECONDS})`;
  new Worker(URL.createObjectURL(new Blob([ticking], { type: "text/javascript" }))).onmessage = check;

  // Each page that opens tells the others, as the login form does.
  const otherTabs = new BroadcastChannel("embryo-login");
  otherTabs.onmessage = check;
  otherTabs.postMessage("");

  document.addEventListener("visibilitychange", wake);
  // Back may bring the page out of the browser's memory, as it was left.
  addEventListener("pagehide", () => cover(true));
  addEventListener("pageshow", (event) => event.persisted && location.reload());
  if (atOnce) check();
};
