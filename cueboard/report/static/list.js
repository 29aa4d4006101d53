// The list of clips. Only one page of rows is ever in the document, and the filters are kept in
// the address, so that links and the Back button restore them.
"use strict";

const PAGE = 100;
const MOST_CHARACTERS = 140;
const form = document.getElementById("filters");
const byId = (id) => document.getElementById(id);
const findingsOf = (clip) => clip.findings ?? [];
const ANY_FINDING = "with findings";

const FACETS = {
  outcome: (clip) => [clip.outcome, clip.flaw, clip.findings && ANY_FINDING],
  answer: (clip) => [clip.classes?.[1] ?? clip.labels?.[0]],
  gold: (clip) => [clip.classes?.[0]],
  component: (clip) => findingsOf(clip).map(([component]) => component),
  defect: (clip) => findingsOf(clip).map(([, defect]) => defect),
};
const ORDERS = {
  unsure: (one, other) => (one.confidence ?? 0) - (other.confidence ?? 0),
  sure: (one, other) => (other.confidence ?? 0) - (one.confidence ?? 0),
  findings: (one, other) => findingsOf(other).length - findingsOf(one).length,
};
let page = 0;

function matches(clip, wanted, words) {
  const { component, defect } = wanted;
  return (
    Object.entries(FACETS).every(([name, of]) => !wanted[name] || of(clip).includes(wanted[name])) &&
    (!(component && defect) || findingsOf(clip).some(([c, d]) => c === component && d === defect)) &&
    words.every((word) => clip.searched.includes(word))
  );
}

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children); // strings become text, never markup
  return made;
}

function row(clip) {
  const link = element("a", "", clip.name);
  link.href = clip.page;
  const outcome = clip.outcome ? element("span", `tag ${clip.outcome}`, clip.outcome) : "";
  const flaw = clip.flaw ? element("span", "tag failed", clip.flaw) : "";
  const cut = clip.text.length > MOST_CHARACTERS ? "…" : "";
  return element(
    "tr",
    "",
    element("td", "name", link),
    element("td", "", clip.labels?.join(", ") ?? "", " ", outcome, " ", flaw),
    element("td", "confidence", clip.confidence?.toFixed(2) ?? ""),
    element("td", "gold", clip.gold?.join(", ") ?? ""),
    element("td", "", ...findingsOf(clip).map((kind) => element("div", "", kind.join(": ")))),
    element("td", "muted", clip.text.slice(0, MOST_CHARACTERS) + cut),
  );
}

function show() {
  const wanted = Object.fromEntries(new FormData(form));
  const words = wanted.q.toLowerCase().split(/\s+/);
  const found = CLIPS.filter((clip) => matches(clip, wanted, words));
  if (wanted.order) found.sort(ORDERS[wanted.order]);
  const lastPage = Math.max(0, Math.ceil(found.length / PAGE) - 1);
  page = Math.min(Math.max(page, 0), lastPage);
  const shown = found.slice(page * PAGE, (page + 1) * PAGE);
  byId("rows").replaceChildren(...shown.map(row));
  byId("count").textContent = found.length
    ? `${page * PAGE + 1} to ${page * PAGE + shown.length} of ${found.length}`
    : "No clip matches.";
  byId("earlier").hidden = byId("later").hidden = lastPage === 0;
  byId("earlier").ariaDisabled = page === 0;
  byId("later").ariaDisabled = page === lastPage;
  const kept = Object.entries({ ...wanted, page }).filter(([, value]) => value);
  history.replaceState(null, "", `#${new URLSearchParams(kept)}`);
}

function showAddress() {
  const asked = new URLSearchParams(location.hash.slice(1));
  for (const field of form.elements) field.value = asked.get(field.name) ?? "";
  page = Math.floor(Number(asked.get("page"))) || 0;
  show();
}

function turnTo(number) {
  page = number;
  show();
}

for (const clip of CLIPS) {
  clip.searched = [clip.name, clip.labels, clip.gold, clip.text].join(" ").toLowerCase();
}
for (const [name, of] of Object.entries(FACETS)) {
  const values = [...new Set(CLIPS.flatMap(of))].filter(Boolean).sort();
  for (const value of values) form.elements[name].add(new Option(value, value));
  form.elements[name].closest("label").hidden = !values.length;
}
form.addEventListener("input", () => turnTo(0));
form.addEventListener("submit", (event) => event.preventDefault());
byId("earlier").addEventListener("click", () => turnTo(page - 1));
byId("later").addEventListener("click", () => turnTo(page + 1));
addEventListener("hashchange", showAddress);
document.querySelector(".skip").addEventListener("click", (event) => {
  event.preventDefault(); // its own address would replace the filters'
  form.elements.q.focus();
});
showAddress();
