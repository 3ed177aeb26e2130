(() => {
  const one = (selector) => document.querySelector(selector);
  const all = (selector) => [...document.querySelectorAll(selector)];
  const pressed = (button) => button.getAttribute("aria-pressed") === "true";
  one(".tools").hidden = false;

  // Code: one switch for all of it, and a copy button on each listing.
  const codeSwitch = one("#code-switch");
  const unfold = (open) => all("details.code").forEach((code) => (code.open = open));
  codeSwitch.onclick = () => {
    codeSwitch.setAttribute("aria-pressed", !pressed(codeSwitch));
    unfold(pressed(codeSwitch));
  };
  for (const listing of all(".listing")) {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Copy" });
    button.onclick = async () => {
      const code = listing.querySelector("code");
      try {
        await navigator.clipboard.writeText(code.textContent);
        button.textContent = "Copied";
      } catch {
        getSelection().selectAllChildren(code); // no clipboard on plain http
        button.textContent = "Selected";
      }
      setTimeout(() => (button.textContent = "Copy"), 1500);
    };
    listing.append(button);
  }

  // Contents that follow the scroll, and open the current section's subsections.
  const entries = [];
  for (const link of all(".contents a")) {
    const top = link.parentNode.matches(".level-3") ? entries.at(-1).top : link;
    entries.push({ link, top, target: document.getElementById(link.getAttribute("href").slice(1)) });
  }
  const follow = () => {
    const here = entries.findLast(({ target }) => target.getBoundingClientRect().top < 140) ?? entries[0];
    for (const { link, top } of entries) {
      link.ariaCurrent = link === here.link ? "location" : null;
      link.parentNode.classList.toggle("near", top === here.top);
    }
  };
  addEventListener("scroll", follow, { passive: true });
  follow();

  // The walkthrough: one step per screen.
  const walkSwitch = one("#walk-switch");
  const screens = all(".screen");
  let current = 0;
  const go = (position) => {
    current = Math.max(0, Math.min(screens.length - 1, position));
    screens.forEach((screen, i) => screen.classList.toggle("current", i === current));
    const screen = screens[current];
    const smallest = innerWidth > 900 ? 0.65 : 1; // a phone scrolls instead
    for (let fit = 1; fit > smallest - 0.01; fit -= 0.05) {
      screen.style.setProperty("--fit", fit);
      const isCut = [...screen.querySelectorAll(".scroll")].some((t) => t.scrollWidth > t.clientWidth);
      if (document.documentElement.scrollHeight <= innerHeight && !isCut) break;
    }
    one("#walk-section").textContent = screen.dataset.section ?? "Findings";
    one("#walk-position").textContent = `${current + 1} / ${screens.length}`;
    scrollTo(0, 0);
  };
  const walk = (on) => {
    const visible = screens.findIndex((screen) => screen.getBoundingClientRect().bottom > 140);
    walkSwitch.setAttribute("aria-pressed", on);
    document.body.classList.toggle("walking", on);
    one(".pager").hidden = !on;
    unfold(on || pressed(codeSwitch));
    if (on) go(visible);
    else screens[current].scrollIntoView();
  };
  walkSwitch.onclick = () => walk(!pressed(walkSwitch));
  one("#walk-back").onclick = () => go(current - 1);
  one("#walk-on").onclick = () => go(current + 1);
  addEventListener("keydown", (event) => {
    if (!pressed(walkSwitch) || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Escape") return walk(false);
    const next = {
      ArrowRight: current + 1, PageDown: current + 1, ArrowLeft: current - 1, PageUp: current - 1,
      Home: 0, End: screens.length,
    }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    go(next);
  });
  addEventListener("click", (event) => {
    if (pressed(walkSwitch) && event.target.matches('a[href="#findings"]')) go(0);
  });
})();
