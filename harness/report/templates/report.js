"use strict";
document.documentElement.classList.add("scripted");

// Sheets. A link to one opens it in place of the report, and Back returns to the very link.

const bundleOf = new Map();
for (const bundle of document.querySelectorAll("template[data-sheets]"))
  for (const id of bundle.dataset.sheets.split(" ")) bundleOf.set(id, bundle);

async function unpack(bundle) {
  const bytes = Uint8Array.from(atob(bundle.content.textContent), character => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  bundle.insertAdjacentHTML("afterend", await new Response(stream).text());
}

async function find(id) {
  const bundle = bundleOf.get(id) ?? bundleOf.get(id.slice(0, id.lastIndexOf("~")));
  if (bundle) await (bundle.unpacked ??= unpack(bundle));
  return document.getElementById(id);
}

const followedLinks = [];
history.scrollRestoration = "manual";

async function show() {
  const hash = location.hash, place = history.state ?? {}, target = await find(hash.slice(1));
  if (hash !== location.hash) return;
  const sheet = target?.closest(".sheet");
  for (const marked of document.querySelectorAll(".open, .here")) marked.classList.remove("open", "here");
  document.body.classList.toggle("reading", Boolean(sheet));
  target?.classList.add("here");
  sheet?.classList.add("open");
  if (sheet && place.cameByLink) sheet.querySelector(".back span").textContent = "Back";
  for (const table of (sheet ?? document.querySelector("main")).querySelectorAll("table.numbers, table.marks"))
    addControls(table);
  if (place.y !== undefined) {
    scrollTo(0, place.y);
    followedLinks[place.link]?.focus({ preventScroll: true });
  } else if (target) {
    target === sheet ? scrollTo(0, 0) : target.scrollIntoView();
    target.tabIndex = -1;
    target.focus({ preventScroll: true });
  }
}

const remember = more => history.replaceState({ ...history.state, y: scrollY, ...more }, "");

document.addEventListener("click", event => {
  const link = event.target.closest('a[href^="#"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  const cameByLink = history.state?.cameByLink;
  if (link.matches(".back") && cameByLink) return history.back();
  if (link.closest(".outline")) {
    history.replaceState({ cameByLink }, "", link.hash);
  } else {
    remember({ link: followedLinks.push(link) - 1 });
    history.pushState({ cameByLink: true }, "", link.hash);
  }
  show();
});
addEventListener("scrollend", () => remember());
addEventListener("popstate", show);

// Tables. A heading sorts by its column, and a long table gets a filter.

function sortKey(cell) {
  const text = cell?.textContent.trim() ?? "", number = parseFloat(text.replaceAll(",", "").replace("−", "-"));
  return cell?.tagName === "TD" && !Number.isNaN(number) ? number : text;
}

const alphabet = new Intl.Collator("en", { numeric: true });

function sortBy(heading) {
  const table = heading.closest("table"), sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const rows = [...table.tBodies[0].rows].map(row => [sortKey(row.cells[heading.cellIndex]), row]);
  rows.sort(([a], [b]) => {
    if (typeof a !== typeof b) return typeof a === "number" ? -1 : 1;  // Cells with no value stay last.
    return sign * (typeof a === "number" ? a - b : alphabet.compare(a, b));
  });
  for (const [, row] of rows) table.tBodies[0].append(row);
}

function addControls(table) {
  const rows = table.tBodies[0]?.rows ?? [];
  if (table.hasControls || rows.length < 3) return;
  table.hasControls = true;
  for (const heading of table.tHead.rows[0].cells) {
    const button = document.createElement("button");
    button.textContent = heading.textContent;
    button.addEventListener("click", () => sortBy(heading));
    heading.replaceChildren(button);
  }
  if (rows.length < 10) return;
  const filter = Object.assign(document.createElement("input"), {
    type: "search", className: "filter", placeholder: "Filter rows", ariaLabel: "Filter rows",
  });
  filter.addEventListener("input", () => {
    const words = filter.value.toLowerCase().split(/\s+/);
    for (const row of rows) {
      const text = [...row.cells].map(cell => cell.textContent).join(" ").toLowerCase();
      row.hidden = !words.every(word => text.includes(word));
    }
  });
  table.parentElement.before(filter);
}

// The slider of the standout figure.

for (const figure of document.querySelectorAll("[data-slider]")) {
  const { box: [left, width, top, height], limits: [low, high] } = JSON.parse(figure.dataset.slider);
  const input = figure.querySelector("input"), rule = figure.querySelector(".rule");
  const move = () => {
    const cutoff = input.valueAsNumber, step = Math.round(cutoff * 100) - 100;
    rule.style.cssText = `left:${left + width * (cutoff - low) / (high - low)}%;top:${top}%;height:${height}%`;
    figure.querySelector("output").value = cutoff.toFixed(2);
    for (const count of figure.querySelectorAll("[data-counts]"))
      count.textContent = JSON.parse(count.dataset.counts)[step].toLocaleString("en");
  };
  input.addEventListener("input", move);
  addEventListener("pageshow", move);  // A browser may put back the thumb, and send no event.
  input.hidden = rule.hidden = false;
  move();
}

show();
