// Keeps what was typed into a form, and what its fields say, in agreement with the next click.
"use strict";
(() => {
  // A chip is a link to the last search with one filter changed. What has been typed since goes along.
  function takeAlong(event) {
    const link = event.target.closest(".filters a[href]");
    if (!link) return;
    const next = new URL(link.href);
    for (const field of link.closest("form").elements) {
      const isSwitch = field.type === "checkbox";
      const last = isSwitch && !field.defaultChecked ? "" : field.defaultValue;
      if (!field.name || (next.searchParams.get(field.name) ?? "") !== last) continue; // the link sets it
      const value = isSwitch && !field.checked ? "" : field.value;
      if (value) next.searchParams.set(field.name, value);
      else next.searchParams.delete(field.name);
    }
    link.href = next.pathname + next.search;
  }
  document.addEventListener("click", takeAlong, true);
  document.addEventListener("auxclick", takeAlong, true);

  // A report is for a whole period or for two dates, whichever was chosen last.
  document.addEventListener("input", ({ target }) => {
    if (!target.form?.matches(".period")) return;
    for (const name of target.name === "period" ? ["since", "until"] : ["period"]) target.form.elements[name].value = "";
  });
})();
