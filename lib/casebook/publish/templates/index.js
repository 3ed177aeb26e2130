const filter = document.querySelector("input");
filter.hidden = false;
filter.oninput = () => {
  const wanted = filter.value.trim().toLowerCase();
  for (const series of document.querySelectorAll(".series")) {
    const runs = [...series.querySelectorAll(".run")];
    for (const run of runs) run.hidden = !run.textContent.toLowerCase().includes(wanted);
    series.hidden = runs.every((run) => run.hidden);
    for (const folded of series.querySelectorAll("details")) folded.open = Boolean(wanted);
  }
};
