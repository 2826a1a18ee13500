/* global document, window, location */

/** SQL is folded away, unless the address points at it. */
function unfoldTarget() {
  const target = document.getElementById(location.hash.slice(1));
  if (target?.tagName !== "DETAILS" || target.open) return;
  target.open = true;
  target.scrollIntoView();
}

window.addEventListener("hashchange", unfoldTarget);
unfoldTarget();
