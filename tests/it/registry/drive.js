// Uses a page as a person would, and leaves what it saw in place of the page. Its id names the walk.
const one = (selector) => document.querySelector(selector);
const titles = () => [...document.querySelectorAll(".run a")].map((link) => link.textContent);

function after(action) {
  return new Promise((resolve) => {
    new MutationObserver(() => resolve(titles())).observe(one(".runs tbody"), { childList: true });
    action();
  });
}

function enter(selector, value) {
  one(selector).value = value;
  one(selector).dispatchEvent(new Event("input", { bubbles: true }));
}

// Chromium opens no window as narrow as a phone, so the page is narrowed instead.
function overflows() {
  document.documentElement.style.width = "320px";
  document.querySelectorAll("details").forEach((details) => (details.open = true));
  const wide = [...document.querySelectorAll("main *")].find((it) => it.getBoundingClientRect().right > 320);
  return wide?.outerHTML ?? false;
}

function shown() {
  const text = (selector) => (one(selector)?.checkVisibility() ? one(selector).textContent : null);
  return [text("#chosen"), text("#usd"), one("#runs").hidden ? 0 : titles().length];
}

async function choices() {
  const seen = { opened: shown(), unscripted: !one("#unscripted").hidden };
  seen.allTime = await after(() => enter("#period", "all")).then(shown);
  seen.overflows = overflows();
  const links = [...document.querySelectorAll("#by-project a")];
  seen.project = await after(() => links.find((it) => it.text === "acme/service-10").click()).then(shown);
  seen.address = location.hash;
  seen.back = await after(() => history.back()).then(shown);
  seen.agent = await after(() => enter("#agent", "ai-medic-acme")).then(shown);
  seen.stranger = await after(() => (location.hash = "#period=all&project=acme/service")).then(shown);
  seen.saysNothing = one("#nothing").checkVisibility();
  return seen;
}

async function linked() {
  await new Promise((resolve) => {
    new MutationObserver(resolve).observe(one("#fault"), { attributes: true, childList: true, subtree: true });
    new MutationObserver(resolve).observe(one("#totals"), { childList: true });
  });
  return { shown: shown(), fault: one("#fault").hidden ? null : one("#fault").textContent };
}

async function list() {
  const seen = { opened: titles(), loadedAtOnce: one("script[src='runs.js']") !== null };
  seen.styled = getComputedStyle(one(".cards")).display === "grid";
  seen.overflows = overflows();
  seen.dearest = await after(() => one("[data-sort=usd] button").click());
  seen.nextPage = await after(() => one("#next").click());
  seen.focused = document.activeElement.textContent;
  seen.address = location.hash;
  seen.back = await after(() => history.back());
  seen.cheapest = await after(() => one("[data-sort=usd] button").click());
  seen.byWords = await after(() => enter("#words", "OLDEST  budget-credits"));
  seen.link = one(".run a").getAttribute("href");
  seen.byProject = await after(() => enter("#words", "Acme/service-1"));
  seen.byNumber = await after(() => enter("#words", "service-1"));
  await after(() => enter("#words", ""));
  seen.byResult = await after(() => enter("#fate", "escalated"));
  seen.none = await after(() => enter("#words", "zebra (["));
  seen.linked = await after(() => (location.hash = "#words=unmetered&sort=nothing&page=x"));
  return seen;
}

const walk = { list, choices, linked, phone: () => ({ overflows: overflows() }) }[document.currentScript.id];
addEventListener("load", async () => {
  document.body.textContent = `SEEN${encodeURIComponent(JSON.stringify(await walk()))}`;
});
