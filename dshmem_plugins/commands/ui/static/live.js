// Applies a filter form as it changes, by fetching the page that submitting it would load.
const form = document.querySelector("form[data-live]");
const search = document.querySelector("input[type=search]");
let busy = false;

const address = () => `${location.pathname}?${new URLSearchParams(new FormData(form))}`;

// One request at a time: answers cannot overtake each other, and quick typing queues no work on the server.
async function refresh() {
  if (busy) return;
  busy = true;
  const url = address();
  try {
    const response = await fetch(url);
    if (response.status === 403) return location.assign(url);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const id of ["banners", "summary", "results"]) {
      document.getElementById(id).replaceChildren(...(page.getElementById(id)?.childNodes ?? []));
    }
    history.replaceState(null, "", url);
  } catch {
    document.getElementById("summary").textContent = "No answer. Is dshmem ui still running?";
  }
  busy = false;
  if (url !== address()) refresh();
}

// Pinyin that is still being composed is not a query yet.
form?.addEventListener("input", (event) => event.isComposing || refresh());
form?.addEventListener("compositionend", refresh);
form?.addEventListener("submit", (event) => {
  event.preventDefault();
  refresh();
});

document.addEventListener("keydown", (event) => {
  if (search && event.key === "/" && !event.target.matches("input, select")) {
    event.preventDefault();
    search.select();
  }
});
