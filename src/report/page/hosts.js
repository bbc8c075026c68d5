// Hosts side by side, by name: one figure of each host's last run.

function hostRows(series) {
  const format = formatterOf(series.measurement);
  const points = series.lines.flatMap((line) => line.points.map((point) => ({...point, line})));
  const rows = [...groupBy(points, ({run}) => run.hostName)].map(([label, own]) => {
    const point = lastOf(own);
    // A history that several hosts share says nothing of any one of them.
    const {alarm: alarming = false, text: finding = ""} = point.line.name === label ? point.line : {};
    const text = sentences(alarming && "▲", format(point.value));
    return {...point, label, alarming, strong: alarming, finding, text};
  });
  return rows.sort((a, b) => b.alarming - a.alarming || a.label.localeCompare(b.label, "en", {numeric: true}));
}

// A chart for each CPU, since only hosts with the same one are peers.
function showHosts(parent, series) {
  const rows = hostRows(series);
  const byCpu = groupBy(rows, ({run}) => run.cpu);
  const groups = byCpu.size < rows.length ? byCpu : [["Each with another CPU", rows]];
  addFigures(parent, groups, (holder, cpu, peers) => addBarChart(holder, {
    title: dotted(cpu, counted(peers.length, "host")), rows: peers,
    caption: sentences(
      `Each bar is the host's last run. ${series.higherIsBetter ? "Higher" : "Lower"} is better.`,
      peers.some(hasInterval) && INTERVAL_NOTE,
      peers.some(({alarming}) => alarming) && "▲ fails readbench trend; the values say why."),
    columns: [
      ["finding", "", (row) => row.finding],
      ["CPU", "", ({run}) => groups !== byCpu && run.cpu],
      ["last run", "", ({run}) => run.date],
    ],
    axis: {title: axisTitleOf(series.measurement), format: formatterOf(series.measurement)},
  }));
}

function addHosts(report) {
  const hostsIn = ({lines}) => distinct(lines.flatMap(({points}) => points.map(({run}) => run.hostName))).length;
  const shared = report.hosts.size > 1 ? report.series.filter((series) => hostsIn(series) > 1) : [];
  if (shared.length === 0) return;
  const choose = (i) => {
    replaceContent(content);
    showHosts(content, shared[i]);
  };
  const titles = shared.map((series) => seriesTitle(report, series));
  const content = addSection("hosts", "Hosts", picker("Case", titles, 0, choose));
  choose(0);
}
