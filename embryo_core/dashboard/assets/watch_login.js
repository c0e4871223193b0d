// When a login ends, take the patient's data off the screen. Asking does not count as activity.
window.loginWatch ??= setInterval(async () => {
  const reply = await fetch("/_stcore/host-config").catch(() => null);
  if (reply?.status === 401) location.assign(window.keepsDemoAddress ? "/login?demo=1" : "/login");
}, 5000);
