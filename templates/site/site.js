// @ts-check
// Sorts, filters and pages all runs. They are loaded on first use, so that a page opens at once.
"use strict";

/**
 * @typedef {object} Run One of `RUNS`, which `runs.js` declares, newest first.
 * @property {string} page
 * @property {string} title
 * @property {string} about
 * @property {string} project
 * @property {string} ended
 * @property {string} fate
 * @property {string} result
 * @property {string} failures
 * @property {string} rules
 * @property {number} risk
 * @property {string} spend
 * @property {string} carbon
 * @property {number | null} usd
 * @property {number | null} grams
 */

/** @type {Promise<Run[]> | undefined} */
let loading;

/** @returns {Promise<Run[]>} */
function allRuns() {
  loading ??= new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = "runs.js";
    // @ts-expect-error: `runs.js` is made with the site.
    script.onload = () => resolve(RUNS);
    script.onerror = (event) => {
      loading = undefined;
      reject(event);
    };
    document.head.append(script);
  });
  return loading;
}

/**
 * A project's path finds that project alone. Another word may be a part of any text, but not of a
 * longer number.
 * @param {string} word In lower case.
 * @param {Run[]} runs
 * @returns {(run: Run) => boolean}
 */
function matcher(word, runs) {
  /** @type {(run: Run) => boolean} */
  const isProject = (run) => run.project.toLowerCase() === word;
  if (runs.some(isProject)) return isProject;
  const escaped = word.replace(/[^\w]/g, "\\$&");
  const pattern = new RegExp(/\d$/.test(word) ? `${escaped}(?!\\d)` : escaped);
  return ({ title, about, result, failures, rules, ended }) =>
    pattern.test([title, about, result, failures, rules, ended].join(" ").toLowerCase());
}

/**
 * @param {Run} run
 * @param {string} fate Empty for any. A run that was merged later still counts as escalated.
 * @returns {boolean}
 */
function hasFate(run, fate) {
  return ["", run.fate].includes(fate) || (fate === "escalated" && run.rules !== "");
}

/**
 * A figure that is not known comes last in both directions.
 * @param {Run[]} runs Newest first.
 * @param {keyof Run} key
 * @param {boolean} descending
 * @returns {Run[]}
 */
function sorted(runs, key, descending) {
  if (key === "ended") return descending ? runs : runs.reverse();
  const collator = new Intl.Collator(undefined, { numeric: true });
  return runs.sort(({ [key]: a }, { [key]: b }) => {
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    const order = typeof a === "number" ? a - Number(b) : collator.compare(a, String(b));
    return descending ? -order : order;
  });
}

/**
 * @param {Element} pattern Any row of the list.
 * @param {Run} run
 * @returns {Element}
 */
function rowOf(pattern, run) {
  const row = /** @type {Element} */ (pattern.cloneNode(true));
  for (const cell of row.querySelectorAll("[data-field]")) {
    cell.textContent = String(run[/** @type {keyof Run} */ (cell.getAttribute("data-field"))]);
  }
  row.querySelector("a")?.setAttribute("href", run.page);
  row.querySelector(".mark")?.setAttribute("class", `mark ${run.fate}`);
  return row;
}

/**
 * What the list shows is in the address after `#`, so that links, reload and Back work from disk too.
 * @param {HTMLElement} list
 * @returns {void}
 */
function enhance(list) {
  /** @type {(selector: string) => HTMLElement} */
  const part = (selector) => /** @type {HTMLElement} */ (list.querySelector(selector));
  const words = /** @type {HTMLInputElement} */ (part("#words"));
  const fate = /** @type {HTMLSelectElement} */ (part("#fate"));
  const headings = [...list.querySelectorAll("th[data-sort]")];
  const pattern = part("tbody tr");
  const perPage = Number(list.dataset.perPage);
  const view = () => new URLSearchParams(location.hash.slice(1));
  let page = Number(list.dataset.page);
  let key = /** @type {keyof Run} */ ("ended");
  let descending = true;

  const readAddress = () => {
    const asked = view();
    words.value = asked.get("words") ?? "";
    fate.value = asked.get("result") ?? "";
    page = parseInt(asked.get("page") ?? "") || Number(list.dataset.page);
    const keys = headings.map((heading) => heading.getAttribute("data-sort"));
    key = /** @type {keyof Run} */ (keys.find((it) => it === asked.get("sort")) ?? "ended");
    descending = asked.get("order") !== "ascending";
  };
  /** @type {(runs: Run[]) => void} */
  const draw = (runs) => {
    const wanted = words.value.toLowerCase().split(/\s+/).map((word) => matcher(word, runs));
    const kept = runs.filter((run) => hasFate(run, fate.value) && wanted.every((it) => it(run)));
    const pages = Math.max(1, Math.ceil(kept.length / perPage));
    page = Math.min(Math.max(page, 1), pages);
    const shown = sorted(kept, key, descending).slice((page - 1) * perPage, page * perPage);
    const isPaging = part(".pager").contains(document.activeElement);
    part("tbody").replaceChildren(...shown.map((run) => rowOf(pattern, run)));
    part("th[aria-sort]").removeAttribute("aria-sort");
    part(`th[data-sort=${key}]`).setAttribute("aria-sort", descending ? "descending" : "ascending");
    part("#place").textContent = `${kept.length} of ${runs.length} runs, page ${page} of ${pages}`;
    part("#previous").hidden = page === 1;
    part("#next").hidden = page === pages;
    part("#fault").hidden = true;
    if (isPaging) part("tbody a")?.focus();
  };
  const show = () => {
    readAddress();
    allRuns().then(draw, () => (part("#fault").hidden = false));
  };
  /** @type {(changes: Record<string, string>, how?: "assign" | "replace") => void} */
  const go = (changes, how = "assign") => {
    const entries = Object.entries({ ...Object.fromEntries(view()), page: "1", ...changes });
    location[how](`#${new URLSearchParams(entries.filter(([, value]) => value))}`);
  };

  for (const heading of headings) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const sort = heading.getAttribute("data-sort") ?? "";
      const isAscending = sort === key ? descending : ["title", "result"].includes(sort);
      go({ sort, order: isAscending ? "ascending" : "" });
    });
  }
  for (const [link, step] of Object.entries({ "#previous": -1, "#next": 1 })) {
    part(link).addEventListener("click", (event) => {
      // Until the list is sorted or filtered, the link leads to the right page by itself.
      if (!loading) return;
      event.preventDefault();
      part(link).focus();
      go({ page: String(page + step) });
      list.scrollIntoView();
    });
  }
  // Back undoes a search as a whole, not letter by letter.
  words.addEventListener("input", () => {
    go({ words: words.value }, view().has("words") ? "replace" : "assign");
  });
  fate.addEventListener("input", () => go({ result: fate.value }));
  part("#filters").hidden = false;
  window.addEventListener("hashchange", show);
  window.addEventListener("pageshow", () => (location.hash.includes("=") ? show() : readAddress()));
}

const list = document.getElementById("runs");
if (list) enhance(list);
