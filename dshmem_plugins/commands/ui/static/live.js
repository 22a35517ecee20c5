// Applies a filter form as it changes, by fetching the page that submitting it would load.
import { fetchPage, replaceParts } from "./page.js";

let busy = false;

const address = (form) => `${location.pathname}?${new URLSearchParams(new FormData(form))}`;

// One request at a time: answers cannot overtake each other, and quick typing queues no work on the server.
async function refresh(form) {
  if (busy) return;
  busy = true;
  const url = address(form);
  const answer = await fetchPage(url);
  replaceParts(answer.page, ["warnings", "banners", "summary", "results"]);
  if (answer.ok) history.replaceState(null, "", url);
  else document.getElementById("banners").replaceChildren(answer.refusal);
  busy = false;
  if (url !== address(form)) refresh(form);
}

for (const type of ["input", "compositionend", "submit"]) {
  document.addEventListener(type, (event) => {
    const form = event.target.closest("form[data-live]");
    if (!form || event.isComposing) return; // pinyin that is still being composed is not a query yet
    if (type === "submit") event.preventDefault();
    refresh(form);
  });
}

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (search && event.key === "/" && !event.target.matches("input, select")) {
    event.preventDefault();
    search.select();
  }
});
