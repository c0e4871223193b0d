// In the demo, every address says so: each entry in the history, and each link that a new tab may
// open. Streamlit drops the query from both. The only way out is to load another page.
(() => {
  if (window.keepsDemoAddress) return;
  window.keepsDemoAddress = true;

  function inDemo(address) {
    const url = new URL(address, location.href);
    url.searchParams.set("demo", "1");
    return url.href;
  }

  const push = history.pushState.bind(history);
  const replace = history.replaceState.bind(history);
  history.replaceState = (state, title, address) => replace(state, title, inDemo(address ?? ""));
  history.pushState = (state, title, address) => {
    const next = inDemo(address ?? "");
    (next === location.href ? replace : push)(state, title, next);
  };

  function markLinks() {
    for (const link of document.querySelectorAll('a[href]:not([href*="demo="], [href^="#"])')) {
      if (link.origin === location.origin) link.href = inDemo(link.href);
    }
  }

  markLinks();
  new MutationObserver(markLinks).observe(document.body, {
    subtree: true,
    childList: true,
    attributeFilter: ["href"],
  });
})();
