const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const pressed = (button) => button.getAttribute("aria-pressed") === "true";
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
one(".tools").hidden = false;

// Code: one switch for all of it, and a copy button on each listing.
const codeSwitch = one("#code-switch");
const showCode = (open) => {
  codeSwitch.setAttribute("aria-pressed", open);
  all("details.code").forEach((code) => (code.open = open));
};
codeSwitch.onclick = () => showCode(!pressed(codeSwitch));
for (const listing of all(".listing")) {
  const button = make("button", { type: "button", textContent: "Copy" });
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

// An output that needs the network is fetched only when the reader asks.
for (const button of all("[data-online]")) {
  button.onclick = () => button.replaceWith(make("iframe", { className: "online", srcdoc: button.dataset.online }));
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
