// Each figure across the runs. Where it stands, and the order, come from standings.cpp.

function seriesOf(packed, runs) {
  const pointOf = ([run, figure]) => {
    const {value, low, high} = runs[run].figures[figure];
    return {value, low, high, run: runs[run]};
  };
  return packed.map((series) => ({
    ...series,
    lines: series.lines.map((line) => ({...line, points: line.points.map(pointOf), since: runs[line.since]})),
  }));
}

function shortName(report, name) {
  return report.shortNames.get(name) || name;
}

function seriesTitle(report, {name, measurement}) {
  return dotted(shortName(report, name), measurement !== "time(s)" && measurement);
}

// Those that say nothing of the line's level today are left unmarked on charts.
function isNotable(line) {
  return line.alarm || ["unconfirmed", "faster"].includes(line.standing);
}
