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
  seen.cheapest = await after(() => one("[data-sort=usd] button").click());
  seen.byWords = await after(() => enter("#words", "OLDEST  budget-credits"));
  seen.link = one(".run a").getAttribute("href");
  await after(() => enter("#words", ""));
  seen.byResult = await after(() => enter("#fate", "escalated"));
  seen.none = await after(() => enter("#words", "zebra"));
  document.body.textContent = `SEEN${encodeURIComponent(JSON.stringify(seen))}`;
});
