// Uses the index as a person would, and leaves what it saw in place of the page.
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

addEventListener("load", async () => {
  const seen = { opened: titles(), loadedAtOnce: typeof RUNS !== "undefined" };
  seen.styled = getComputedStyle(one(".cards")).display === "grid";
  seen.overflows = document.documentElement.scrollWidth > innerWidth;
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
  document.body.textContent = `SEEN${encodeURIComponent(JSON.stringify(seen))}`;
});
