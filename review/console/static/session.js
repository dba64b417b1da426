// Keeps the session's path, /s/KEY, out of every address that a person could copy, and puts it back in
// each request. Storage belongs to one port, which cookies do not, so no other port can learn the path.
"use strict";
(() => {
  const session = /^\/s\/\w+(?=\/)/;
  const base = location.pathname.match(session)?.[0] ?? "";
  const under = (prefix, address) => {
    const url = new URL(address, location.href);
    url.pathname = prefix + url.pathname.replace(session, "");
    return url.href;
  };
  window.inSession = (address) => under(base, address);
  history.replaceState(null, "", under("", location.href));

  // The sign-in page stands in for any page that was asked for by its plain address.
  if (document.currentScript.hasAttribute("data-resume")) {
    const stored = localStorage.getItem("session");
    if (stored && stored !== base) {
      document.documentElement.hidden = !location.search.includes("format="); // a download leaves this page
      location.replace(under(stored, location.href));
    }
    return;
  }
  if (!base) return;

  // These spare a link and a form that detour.
  document.addEventListener("click", (event) => {
    const address = event.target.closest("a[href]")?.getAttribute("href");
    const elsewhere = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
    if (!address || address.startsWith("#") || elsewhere) return;
    event.preventDefault();
    location.assign(inSession(address));
  });
  document.addEventListener("submit", ({ target, submitter }) => {
    target.action = inSession(target.action);
    if (submitter?.hasAttribute("formaction")) submitter.formAction = inSession(submitter.formAction);
  });
  localStorage.setItem("session", base);
})();
