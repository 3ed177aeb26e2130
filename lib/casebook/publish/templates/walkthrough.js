// The walkthrough: one step on each screen. The address holds the step and "Guess first", so a
// reload keeps them.
const walkSwitch = one("#walk-switch");
const guessSwitch = one("#guess-switch");
const screens = all(".screen");
let current = 0;

const fitScreen = () => {
  const screen = screens[current];
  const parts = [screen, ...screen.querySelectorAll(".code, .showing, .scroll:not(.long)")];
  const isCut = (part) => part.scrollHeight > part.clientHeight + 1 || part.scrollWidth > part.clientWidth + 1;
  const smallest = innerWidth > 900 ? 0.6 : 1; // a phone scrolls instead
  for (let fit = 1; fit > smallest - 0.01; fit -= 0.05) {
    screen.style.setProperty("--fit", fit);
    if (!parts.some(isCut)) break;
  }
};
const go = (position) => {
  current = Math.max(0, Math.min(screens.length - 1, position));
  screens.forEach((screen, at) => screen.classList.toggle("current", at === current));
  const screen = screens[current];
  screen.classList.toggle("veiled", pressed(guessSwitch) && Boolean(screen.querySelector(".showing, .findings")));
  one("#walk-section").textContent = screen.dataset.section ?? "Findings";
  one("#walk-position").textContent = `${current + 1} / ${screens.length}`;
  history.replaceState(null, "", `#step-${current + 1}${pressed(guessSwitch) ? "-guess" : ""}`);
  fitScreen();
  scrollTo(0, 0);
};
const back = () => go(current - 1);
const advance = () => {
  if (screens[current].matches(".veiled")) screens[current].classList.remove("veiled");
  else go(current + 1);
};
const walk = (on, position) => {
  const visible = screens.findIndex((screen) => screen.getBoundingClientRect().bottom > 140);
  const { top, bottom } = screens[current].getBoundingClientRect();
  const resumed = bottom > 0 && top < innerHeight ? current : visible; // unless the reader has scrolled on
  walkSwitch.setAttribute("aria-pressed", on);
  document.body.classList.toggle("walking", on);
  one(".pager").hidden = !on;
  showCode(on);
  if (on) return go(position ?? resumed);
  history.replaceState(null, "", location.pathname);
  screens[current].scrollIntoView();
};
const followAddress = () => {
  const step = location.hash.match(/^#step-(\d+)(-guess)?$/);
  if (step) {
    guessSwitch.setAttribute("aria-pressed", Boolean(step[2]));
    walk(true, step[1] - 1);
  } else if (pressed(walkSwitch)) {
    go(screens.findIndex((screen) => screen.matches(":target, :has(:target)")));
  }
};

walkSwitch.onclick = () => walk(!pressed(walkSwitch));
guessSwitch.onclick = () => {
  guessSwitch.setAttribute("aria-pressed", !pressed(guessSwitch));
  go(current);
};
codeSwitch.addEventListener("click", () => pressed(walkSwitch) && fitScreen());
one("#walk-back").onclick = back;
one("#walk-on").onclick = advance;
addEventListener("hashchange", followAddress);
followAddress();

// Clickers send the arrows, the page keys or Space; and a full stop or B to blank the screen.
const blank = () => document.body.classList.toggle("blanked");
const actions = {
  ArrowRight: advance, ArrowDown: advance, PageDown: advance, " ": advance,
  ArrowLeft: back, ArrowUp: back, PageUp: back, Backspace: back,
  Home: () => go(0), End: () => go(screens.length), Escape: () => walk(false),
  ".": blank, b: blank, c: () => codeSwitch.click(),
};
for (const type of ["keydown", "keyup"]) { // Firefox presses a focused button when Space comes up
  addEventListener(type, (event) => {
    const isOurs = pressed(walkSwitch) && !event.target.matches("input, select");
    if (!isOurs || !actions[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    if (type === "keydown") actions[event.key]();
  });
}
