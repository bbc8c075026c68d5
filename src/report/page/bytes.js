// Useful against moved bytes for each strategy.

function addByteChart(parent, title, cases) {
  // A fix such as remove-padding keeps the strategy, and reads another tensor.
  const labelOf = (one) =>
    one.axes.get("workload") === cases[0].axes.get("workload") ? one.axes.get("strategy") : one.arm;
  const rows = [...groupBy(cases, labelOf)].map(([label, [one]]) => {
    const [useful, moved] = [one.figure("useful_bytes"), one.figure("moved_bytes")];
    return {label, useful, value: moved, text: `${formatBytes(moved)} · ${formatPercent(useful / moved)} useful`};
  });
  const most = extent(rows.map((row) => row.value))[1];
  const step = 2 ** Math.max(0, Math.ceil(Math.log2(most / 6)));
  addBarChart(parent, {
    title, rows, columns: [["useful share", "number", (row) => formatPercent(row.useful / row.value)]],
    caption: "The bytes that leave the device. They are counted, so they have no interval.",
    parts: [
      {label: "useful", series: 0, values: rows.map((row) => row.useful)},
      {label: "padding", series: 1, values: rows.map((row) => row.value - row.useful)},
    ],
    axis: {title: "bytes moved", format: formatBytes, max: most, ticks: Array.from({length: 7}, (_, i) => i * step)},
  });
}

function addBytes(report) {
  const hasBytes = (one) => one.figure("moved_bytes") > 0;
  const runs = report.runs.filter((run) => casesOf(run, "padding/readback").some(hasBytes));
  addRunSection(report, {id: "bytes", title: "Useful and moved bytes", runs, question: "padding"}, (parent, run) =>
    addFigures(parent, workloadGroups(run),
      (holder, title, cases) => addByteChart(holder, title, cases.filter(hasBytes))));
}
