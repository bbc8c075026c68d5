// Bars for the figures that have no chart of their own: other tools' runs, and a few of our benchmarks.

function unchartedFigures(run) {
  const charted = [...casesOf(run, "padding/readback"), ...copiesOf(run), ...coreCases(run)];
  if (copiesOf(run).length > 0) charted.push(...casesOf(run, "hugepage/read", "hugepage/write"));
  // A question's other arms mean nothing side by side.
  const minor = run.cases.filter((one) => one.arm && one.benchmark !== "dispatch/link");
  const names = new Set([...charted, ...minor].map((one) => one.name));
  return run.figures.filter(({name}) => !names.has(name));
}

function targetOf(run, figure) {
  const [record] = run.recordsByCase.get(figure.name);
  const found = record.targets.find(([position]) => record.names[position] === figure.measurement);
  return found ? found[1] : undefined;
}

function addCaseChart(parent, report, run, title, figures) {
  const {measurement, higherIsBetter} = figures[0];
  const format = formatterOf(measurement);
  const rows = figures.map((figure) =>
    ({...figure, label: shortName(report, figure.name), text: format(figure.value), mark: targetOf(run, figure)}));
  const caption = sentences(
    `${higherIsBetter ? "Higher" : "Lower"} is better.`,
    rows.some(hasInterval) ? INTERVAL_NOTE : "Without repetitions there are no intervals.",
    rows.some((row) => row.mark > 0) && "◆ is the target.");
  addBarChart(parent, {title, caption, rows, axis: {title: axisTitleOf(measurement), format}});
}

function addCases(report) {
  const perChart = 12;
  const runs = report.runs.filter((run) => unchartedFigures(run).length > 0);
  const others = document.querySelector("#stages, #bandwidth, #cores") ? "Other cases" : "Cases";
  addRunSection(report, {id: "cases", title: others, runs}, (parent, run) => {
    const groups = [];
    for (const [measurement, figures] of groupBy(unchartedFigures(run), (figure) => figure.measurement)) {
      for (let first = 0; first < figures.length; first += perChart) {
        const some = figures.slice(first, first + perChart);
        const range = `, cases ${first + 1} to ${first + some.length} of ${figures.length}`;
        groups.push([measurement + (figures.length > perChart ? range : ""), some]);
      }
    }
    addFigures(parent, groups, (holder, title, figures) => addCaseChart(holder, report, run, title, figures));
  });
}
