// Long tables get a search box and sorting, and the download that goes with them.
for (const holder of all(".long")) {
  const body = holder.querySelector("tbody");
  const rows = [...body.rows];
  const texts = rows.map((row) => [...row.cells].map((cell) => cell.textContent.toLowerCase()));
  const search = make("input", { type: "search", placeholder: "Search", ariaLabel: "Search this table" });
  const tally = make("span", { className: "note", role: "status" });
  const controls = make("p", { className: "controls" });
  controls.append(search, tally);
  holder.before(controls);
  let order = rows.map((_, at) => at);

  const update = () => {
    const wanted = search.value.trim().toLowerCase();
    const found = order.filter((at) => texts[at].some((text) => text.includes(wanted)));
    const isExact = (at) => texts[at][0] === wanted; // sample 73 comes before sample 731
    body.replaceChildren(...found.sort((a, b) => isExact(b) - isExact(a)).map((at) => rows[at]));
    tally.textContent = wanted ? `${found.length} of ${rows.length} rows` : "";
  };
  search.oninput = update;

  const collator = new Intl.Collator(undefined, { numeric: true });
  const amount = (text) => parseFloat(text.replace(/,|^(over|under) /g, "")) || 0;
  for (const heading of holder.querySelectorAll("thead th")) {
    const button = make("button", { type: "button", textContent: heading.textContent });
    heading.replaceChildren(button);
    button.onclick = () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      for (const other of heading.parentNode.cells) other.ariaSort = null;
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      const compare = heading.matches(".number") ? (a, b) => amount(a) - amount(b) : collator.compare;
      const column = heading.cellIndex;
      order = order.toSorted((a, b) => sign * compare(texts[a][column], texts[b][column]));
      update();
    };
  }
}
for (const link of all("a[data-download]")) {
  const offer = all("a[download]").find(({ download }) => download.startsWith(link.dataset.download));
  if (offer) link.replaceWith(offer.cloneNode(true));
}

// A map tells a cell's values on hover, tap or arrow key, and can show any of its panels.
for (const map of all("[data-map]")) {
  const { panels, shades, dark, readout, brief, noun } = JSON.parse(map.dataset.map);
  const cellsOf = new Map(panels);
  const tables = [...map.querySelectorAll("table")];
  const fill = (template, values) => template.replace(/\{(\d)\}/g, (_, at) => values[at]);
  const answer = make("p", { className: "readout", role: "status", textContent: "Point at an hour for its figures." });
  map.querySelector(".title").after(answer);

  for (const table of tables) {
    const cells = [...table.querySelectorAll("tbody td")];
    let current = 0;
    const point = (at) => {
      current = Math.max(0, Math.min(cells.length - 1, at));
      map.querySelector(".pointed")?.classList.remove("pointed");
      cells[current].classList.add("pointed");
      const [name, day] = [table.caption.textContent, cells[current].parentNode.cells[0].textContent];
      const values = cellsOf.get(name)[current];
      const hour = String(current % 24).padStart(2, "0");
      answer.textContent = `${name}, ${day}, ${hour}:00: ${values ? fill(readout, values.slice(2)) : "closed."}`;
    };
    cells.forEach((cell, at) => (cell.onmouseenter = cell.onclick = () => point(at)));
    table.onfocus = () => point(current);
    table.onkeydown = (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -24, ArrowDown: 24 }[event.key];
      if (!step) return;
      event.preventDefault();
      event.stopPropagation();
      point(current + step);
    };
  }

  if (panels.length <= tables.length) continue;
  const chooser = make("select", { ariaLabel: `Choose the ${noun}` });
  chooser.append(...panels.map(([name]) => new Option(name, name)));
  answer.before(chooser);
  chooser.onchange = () => {
    tables[0].caption.textContent = chooser.value;
    tables[0].querySelectorAll("tbody td").forEach((cell, at) => {
      const [shade, hasDot, ...values] = cellsOf.get(chooser.value)[at] ?? [];
      Object.assign(cell.style, { background: shades[shade] ?? "", color: shade >= dark ? "#fff" : "#000" });
      Object.assign(cell, { textContent: hasDot ? "•" : "", title: values.length ? fill(brief, values) : "" });
    });
  };
}
