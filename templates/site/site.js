// @ts-check
// Sorts, filters and pages all runs. They are loaded on first use, so that a page opens at once.
"use strict";

/**
 * @typedef {object} Run One of `RUNS`, which `runs.js` declares, newest first.
 * @property {string} page
 * @property {string} title
 * @property {string} about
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
    script.onerror = () => {
      loading = undefined;
      reject(new Error("The list of all runs could not be loaded."));
    };
    document.head.append(script);
  });
  return loading;
}

/**
 * @param {Run} run
 * @param {string[]} words In lower case; each must occur.
 * @returns {boolean}
 */
function matches(run, words) {
  const { title, about, result, failures, rules, ended } = run;
  const text = [title, about, result, failures, rules, ended].join(" ").toLowerCase();
  return words.every((word) => text.includes(word));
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
 * @param {HTMLElement} list
 * @returns {void}
 */
function enhance(list) {
  /** @type {(selector: string) => HTMLElement} */
  const part = (selector) => /** @type {HTMLElement} */ (list.querySelector(selector));
  const words = /** @type {HTMLInputElement} */ (part("#words"));
  const fate = /** @type {HTMLSelectElement} */ (part("#fate"));
  const pattern = part("tbody tr");
  const perPage = Number(list.dataset.perPage);
  let page = Number(list.dataset.page);
  let key = /** @type {keyof Run} */ ("ended");
  let descending = true;

  /** @type {(runs: Run[]) => void} */
  const draw = (runs) => {
    const wanted = words.value.toLowerCase().split(/\s+/);
    const kept = runs.filter((run) => ["", run.fate].includes(fate.value) && matches(run, wanted));
    const pages = Math.max(1, Math.ceil(kept.length / perPage));
    page = Math.min(Math.max(page, 1), pages);
    const shown = sorted(kept, key, descending).slice((page - 1) * perPage, page * perPage);
    part("tbody").replaceChildren(...shown.map((run) => rowOf(pattern, run)));
    part("#place").textContent = `${kept.length} of ${runs.length} runs, page ${page} of ${pages}`;
    part("#previous").hidden = page === 1;
    part("#next").hidden = page === pages;
  };
  /** @type {(wanted: number) => void} */
  const show = (wanted) => {
    page = wanted;
    allRuns().then(draw, (error) => (part("#place").textContent = error.message));
  };

  for (const heading of list.querySelectorAll("th[data-sort]")) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const chosen = /** @type {keyof Run} */ (heading.getAttribute("data-sort"));
      descending = chosen === key ? !descending : !["title", "result"].includes(chosen);
      key = chosen;
      part("th[aria-sort]").removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
      show(1);
    });
  }
  for (const [link, step] of Object.entries({ "#previous": -1, "#next": 1 })) {
    part(link).addEventListener("click", (event) => {
      // Until the list is sorted or filtered, the link leads to the right page by itself.
      if (!loading) return;
      event.preventDefault();
      show(page + step);
      list.scrollIntoView();
    });
  }
  part("#filters").addEventListener("input", () => show(1));
  part("#filters").hidden = false;
  // Going back to the page restores what was typed, and the list must agree with it.
  window.addEventListener("pageshow", () => (words.value || fate.value) && show(page));
}

const list = document.getElementById("runs");
if (list) enhance(list);
