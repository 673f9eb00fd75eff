// @ts-check
// Shows the totals and the runs that the address asks for. They are loaded on first use, so that
// the index opens at once. No figure is worked out here.
"use strict";

/**
 * @typedef {object} Run One of those in `runs.js`, newest first.
 * @property {string} page
 * @property {string} title
 * @property {string} about
 * @property {string} project
 * @property {string[]} agents
 * @property {string} ended
 * @property {string} fate
 * @property {string} result
 * @property {string} failures
 * @property {string} rules
 * @property {string} reasons
 * @property {string} signature
 * @property {boolean} distrusted
 * @property {number} risk
 * @property {string} spend
 * @property {string} carbon
 * @property {number | null} usd
 * @property {number | null} grams
 */

/** @type {(keyof Run)[]} */
const SEARCHED = ["title", "about", "result", "failures", "rules", "reasons", "ended", "signature"];

/** @type {Map<string, Promise<unknown>>} */
const loaded = new Map();

/** @type {(selector: string) => HTMLElement} */
const part = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** @type {(selector: string) => HTMLSelectElement} */
const menu = (selector) => /** @type {HTMLSelectElement} */ (part(selector));

/**
 * @param {string} file A script that leaves its data on its own element.
 * @returns {Promise<unknown>} It is rejected with the file's name.
 */
function load(file) {
  const loading = loaded.get(file) ?? new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = file;
    script.onload = script.onerror = () => {
      if ("data" in script) return resolve(script.data);
      loaded.delete(file);
      reject(file);
    };
    document.head.append(script);
  });
  loaded.set(file, loading);
  return loading;
}

/**
 * What the page shows is in the address after `#`, so that links, reload and Back work from disk too.
 * @returns {URLSearchParams}
 */
function asked() {
  return new URLSearchParams(location.hash.slice(1));
}

/**
 * It always names the period, so that a link means the same next month.
 * @param {Record<string, string>} changes
 * @returns {string}
 */
function address(changes) {
  const all = { period: menu("#period").value, ...Object.fromEntries(asked()), page: "", ...changes };
  return `#${new URLSearchParams(Object.entries(all).filter(([, value]) => value))}`;
}

/**
 * A name that the ledger lacks is offered too, so that it matches no run instead of all.
 * @param {string} name
 * @returns {string}
 */
function readChoice(name) {
  const select = menu(`#${name}`);
  const value = asked().get(name) || select.options[0].value;
  if (![...select.options].some((it) => it.value === value)) select.add(new Option(value, value));
  return (select.value = value);
}

/** @returns {void} */
function linkChoices() {
  for (const link of document.querySelectorAll("[data-choice]")) {
    const name = link.getAttribute("data-choice") ?? "";
    link.setAttribute("href", address({ [name]: link.textContent ?? "" }));
  }
  part("#widen").setAttribute("href", address({ period: "all" }));
  part("#widen").hidden = menu("#period").value === "all";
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
  return (run) => pattern.test(SEARCHED.map((key) => run[key]).join(" ").toLowerCase());
}

/**
 * @param {Run} run
 * @param {string} fate Empty for any. A run that was merged later still counts as escalated.
 * @returns {boolean}
 */
function hasFate(run, fate) {
  if (fate === "distrusted") return run.distrusted;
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
  row.querySelector(".signature")?.classList.toggle("failures", run.distrusted);
  return row;
}

/** @returns {void} */
function enhance() {
  const words = /** @type {HTMLInputElement} */ (part("#words"));
  const headings = [...document.querySelectorAll("th[data-sort]")];
  const pattern = part(".runs tbody tr");
  const perPage = Number(part("#runs").dataset.perPage);
  const periods = menu("#period").length;
  /** @type {string | undefined} */
  let drawn;
  let page = 1;
  let key = /** @type {keyof Run} */ ("ended");
  let descending = true;
  // Files arrive in any order, and only the last address may draw.
  let turn = 0;

  /** @type {(kept: number, chosen: number) => void} */
  const drawPager = (kept, chosen) => {
    const pages = Math.max(1, Math.ceil(kept / perPage));
    page = Math.min(Math.max(page, 1), pages);
    part("#place").textContent = `${kept} of ${chosen} runs, page ${page} of ${pages}`;
    part("#previous").hidden = page === 1;
    part("#next").hidden = page === pages;
    linkChoices();
  };
  /** @type {(chosen: Run[], runs: Run[]) => void} */
  const drawList = (chosen, runs) => {
    const fate = menu("#fate").value;
    const wanted = words.value.toLowerCase().split(/\s+/).map((word) => matcher(word, runs));
    const kept = chosen.filter((run) => hasFate(run, fate) && wanted.every((it) => it(run)));
    const isPaging = part(".pager").contains(document.activeElement);
    drawPager(kept.length, chosen.length);
    const shown = sorted(kept, key, descending).slice((page - 1) * perPage, page * perPage);
    part(".runs tbody").replaceChildren(...shown.map((run) => rowOf(pattern, run)));
    part("th[aria-sort]").removeAttribute("aria-sort");
    part(`th[data-sort=${key}]`).setAttribute("aria-sort", descending ? "descending" : "ascending");
    if (isPaging) part(".runs tbody a")?.focus();
  };
  /** @type {(html: string) => void} */
  const drawTotals = (html) => {
    // `registry` has escaped it. Drawing it again would close what the reader has opened.
    if (html !== drawn) part("#totals").innerHTML = drawn = html;
    part("#nothing").hidden = html !== "";
  };
  /** @type {(file?: string) => void} */
  const drawFault = (file) => {
    part("#fault code").textContent = file ?? "";
    part("#fault").hidden = file === undefined;
    part("#totals").hidden = part("#runs").hidden = file !== undefined;
    if (file !== undefined) part("#fault").scrollIntoView({ block: "center" });
  };
  const show = async () => {
    const [view, own] = [asked(), ++turn];
    const [period, project, agent] = ["period", "project", "agent"].map(readChoice);
    const file = `totals/${period}/${menu("#project").selectedOptions[0].dataset.file}.js`;
    words.value = view.get("words") ?? "";
    menu("#fate").value = view.get("result") ?? "";
    page = parseInt(view.get("page") ?? "") || 1;
    const keys = headings.map((heading) => heading.getAttribute("data-sort"));
    key = /** @type {keyof Run} */ (keys.find((it) => it === view.get("sort")) ?? "ended");
    descending = view.get("order") !== "ascending";
    const isOffered = menu("#period").selectedIndex < periods;
    /** @type {(run: Run) => boolean} */
    const isChosen = (run) =>
      (period === "all" || (isOffered && run.ended.startsWith(period))) &&
      ["", run.project].includes(project) &&
      ["", ...run.agents].includes(agent);
    try {
      const runs = /** @type {Run[]} */ (await load("runs.js"));
      const chosen = runs.filter(isChosen);
      const totals = /** @type {[string, string][]} */ (chosen.length ? await load(file) : []);
      if (own !== turn) return;
      drawFault();
      drawTotals(new Map(totals).get(agent) ?? "");
      drawList(chosen, runs);
    } catch (missing) {
      if (own === turn) drawFault(String(missing));
    }
  };

  for (const heading of headings) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const sort = heading.getAttribute("data-sort") ?? "";
      const isAscending = sort === key ? descending : ["title", "result"].includes(sort);
      location.assign(address({ sort, order: isAscending ? "ascending" : "" }));
    });
  }
  for (const [link, step] of Object.entries({ "#previous": -1, "#next": 1 })) {
    part(link).addEventListener("click", (event) => {
      event.preventDefault();
      part(link).focus();
      location.assign(address({ page: String(page + step) }));
      part("#runs").scrollIntoView();
    });
  }
  // Back undoes a search as a whole, not letter by letter.
  words.addEventListener("input", () => {
    location[asked().has("words") ? "replace" : "assign"](address({ words: words.value }));
  });
  const menus = { period: "#period", project: "#project", agent: "#agent", result: "#fate" };
  for (const [name, id] of Object.entries(menus)) {
    menu(id).addEventListener("input", () => location.assign(address({ [name]: menu(id).value })));
  }
  part("#totals").addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.matches("[data-choice]")) scrollTo(0, 0);
  });
  // A link would drop the choices from the address.
  part("#to-runs").addEventListener("click", () => {
    part("#runs").scrollIntoView();
    part("#runs th button").focus();
  });
  part("#filters").hidden = part("#choices").hidden = false;
  part("#unscripted").hidden = true;
  const opened = Number(part("#totals").dataset.runs);
  drawPager(opened, opened);
  window.addEventListener("hashchange", show);
  // The index holds the newest month. A browser may still restore other choices into the menus.
  window.addEventListener("pageshow", () => {
    if (location.hash.includes("=")) return show();
    ["period", "project", "agent"].forEach(readChoice);
    words.value = menu("#fate").value = "";
  });
}

if (part("#runs")) enhance();
