// Fetching another page of ours, and taking parts of it into this one.

/** The page at `url`, and the element that says why if it was refused or never came. It does not throw. */
export async function fetchPage(url, options) {
  let response, text;
  try {
    response = await fetch(url, options);
    text = await response.text();
  } catch {
    text = document.body.dataset.noAnswer;
  }
  const isHtml = response?.headers.get("Content-Type")?.startsWith("text/html");
  const page = new DOMParser().parseFromString(isHtml ? text : "", "text/html");
  return { page, ok: response?.ok, url: response?.url, refusal: page.querySelector(".refusal") ?? refusal(text) };
}

function refusal(text) {
  return Object.assign(document.createElement("p"), { className: "refusal banner error", role: "alert", textContent: text });
}

/** Give the elements with these ids the content that they have in `page`, where it has them. */
export function replaceParts(page, ids) {
  for (const id of ids) {
    const part = page.getElementById(id);
    if (part) document.getElementById(id)?.replaceChildren(...part.childNodes);
  }
}
