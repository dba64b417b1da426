// Keeps the feed live. Rows come from the server as HTML that it has escaped.
// The list always holds the last page of records, with none missing in between.
"use strict";
(() => {
  const list = document.getElementById("entries");
  const button = document.getElementById("live");
  const older = document.getElementById("older");
  if (!button) return;
  const pageRows = Number(list.dataset.rows);

  const waiting = new Map(); // new rows by id, oldest first
  let stream = null, paused = false, trouble = "", until = "";

  function parse(rows = []) {
    const parsed = document.createElement("template");
    parsed.innerHTML = rows.join("");
    return [...parsed.content.children];
  }

  // Only the words and tags change, so an open row stays open and keeps the focus.
  function renew(row) {
    if (waiting.has(row.id)) waiting.set(row.id, row);
    document.getElementById(row.id)?.querySelector(".what").replaceWith(row.querySelector(".what"));
  }

  function receive(event) {
    const batch = JSON.parse(event.data);
    for (const row of parse(batch.rows)) {
      if (document.getElementById(row.id)) renew(row);
      else waiting.set(row.id, row);
    }
    parse(batch.settled).forEach(renew);
    for (const id of batch.gone ?? []) {
      waiting.delete(id);
      document.getElementById(id)?.remove();
    }
    for (const id of waiting.keys()) {
      if (waiting.size > pageRows) waiting.delete(id);
    }
    if (Date.parse(batch.until) >= (Date.parse(until) || 0)) until = batch.until; // a commit can bring an older row
    trouble = batch.error || "";
    update();
  }

  function insertWaiting() {
    for (const row of waiting.values()) {
      if (row.dataset.begin) document.getElementById(row.dataset.begin)?.remove();
      row.classList.add("fresh");
      list.prepend(row);
    }
    waiting.clear();
    while (list.children.length > pageRows) list.lastElementChild.remove();
    if (list.children.length === pageRows) {
      const link = new URL(older.href);
      link.searchParams.set("top", until);
      older.href = link;
      older.hidden = false;
    }
  }

  // A row that is being read must stay where it is, and so must the one that the keyboard is on.
  const isHeld = () => paused || list.querySelector("details[open], :focus-visible") !== null;

  function update() {
    if (!isHeld() && waiting.size > 0) insertWaiting();
    const count = waiting.size === 0 ? "" : `, ${waiting.size}${waiting.size === pageRows ? "+" : ""} new`;
    const [state, text] = trouble ? ["lost", "Not live"] : isHeld() ? ["paused", "Paused" + count] : ["on", "Live"];
    button.className = state;
    button.textContent = text;
    button.title = trouble || (isHeld() ? "Resume" : "Pause");
    button.hidden = false;
  }

  // A browser has few connections for each host, so a hidden tab gives its own up.
  function connect() {
    stream?.close();
    if (document.hidden) return;
    stream = new EventSource(inSession(list.dataset.live));
    stream.onmessage = receive;
    stream.onerror = () => {
      trouble ||= "The console does not answer. Click to reload.";
      update();
    };
  }

  button.addEventListener("click", () => {
    if (trouble) return location.reload();
    paused = !isHeld();
    if (!paused) list.querySelectorAll("details[open]").forEach((row) => (row.open = false));
    update();
  });
  list.addEventListener("toggle", update, true);
  list.addEventListener("focusin", update);
  list.addEventListener("focusout", () => setTimeout(update)); // once the next row has the focus
  document.addEventListener("visibilitychange", connect);
  connect();
})();
