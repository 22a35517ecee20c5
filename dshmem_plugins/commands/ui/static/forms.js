// Sends a form without leaving the page, so that a refusal, a clash or a stopped server loses nothing that was typed.
import { fetchPage, replaceParts } from "./page.js";

const DOUBLE_CLICK_MS = 700;
const SAME_SPOT_PX = 8;

let queue = Promise.resolve(); // one form at a time, since the banners of each travel in the one cookie
let lastClick = null;
let replacedAt = -Infinity;

document.addEventListener("input", ({ target }) => {
  target.form?.classList.add("edited");
  lastClick = null;
});

// The second click of a double click must not press whatever has just taken the first button's place.
document.addEventListener("click", (event) => {
  if (!event.detail || !event.target.closest("button")) return;
  const isSameSpot = lastClick && Math.hypot(event.x - lastClick.x, event.y - lastClick.y) < SAME_SPOT_PX;
  const isRepeat = isSameSpot && event.timeStamp - lastClick.timeStamp < DOUBLE_CLICK_MS;
  if (isRepeat && replacedAt > lastClick.timeStamp) event.preventDefault();
  else lastClick = event;
});

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (form.method !== "post") return;
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  const url = submitter?.getAttribute("formaction") ?? form.action;
  const body = new URLSearchParams(new FormData(form, submitter));
  queue = queue.then(() => send(form, url, body)).catch(reportError).finally(() => (form.ariaBusy = null));
});

async function send(form, url, body) {
  const answer = await fetchPage(url, { method: "POST", body });
  document.querySelectorAll("form .refusal").forEach((old) => old.remove());
  replaceParts(answer.page, ["nav", "warnings"]);
  if (!answer.ok) return showRefusal(form, answer.refusal);
  const card = form.closest(".decision");
  if (card) showInCard(card, answer.page);
  else showPage(form, answer);
  replacedAt = performance.now();
}

function showRefusal(form, refusal) {
  document.getElementById("banners").replaceChildren();
  form.append(refusal);
  focus(refusal);
  refusal.scrollIntoView({ block: "nearest" });
}

// A card that is decided keeps its height, so nothing moves. It gets its forms back if the decision is undone.
const undecided = new WeakMap();

function showInCard(card, page) {
  if (undecided.has(card)) {
    card.replaceChildren(...undecided.get(card));
    undecided.delete(card);
  } else {
    const title = card.querySelector("h2, h3").cloneNode(true);
    card.style.minHeight = `${card.getBoundingClientRect().height}px`;
    undecided.set(card, [...card.children]);
    card.replaceChildren(title, ...page.getElementById("banners").children);
  }
  card.classList.toggle("decided", undecided.has(card));
  focus(card);
}

// The other forms that have been typed in stay as they are, with what they first showed.
function showPage(sent, { page, url }) {
  const isSamePage = new URL(url).pathname === location.pathname;
  if (isSamePage) {
    for (const form of document.querySelectorAll("form.edited[id]")) {
      if (form !== sent) page.getElementById(form.id)?.replaceWith(form);
    }
  }
  const { scrollY } = window;
  replaceParts(page, ["main"]);
  document.title = page.title;
  history.replaceState(null, "", url);
  scrollTo(0, isSamePage ? scrollY : 0);
  focus(document.getElementById(sent.id) ?? document.getElementById("main"));
}

function focus(element) {
  element.tabIndex = -1;
  element.focus({ preventScroll: true });
}
