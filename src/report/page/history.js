// Each case over time, with where it stands now.

// Each marks the run from which a standing shows.
const STANDING_MARKS = [
  {standing: "slower", tint: "bad", pointStyle: "triangle"},
  {standing: "unconfirmed", tint: "ink", pointStyle: "triangle"},
  {standing: "faster", tint: "good", pointStyle: "rectRot"},
  {standing: "not-comparable", tint: "ink", pointStyle: "crossRot"},
];

// More lines than this cannot be told apart, and more dated labels leave no room for the plot.
const MOST_NAMED_LINES = 6;
const MOST_DATED_LINES = 4;

const DAY_MS = 86400e3;
const TICK_GAPS_MS = [
  ...[1, 5, 15, 60, 300, 900, 3600, 3 * 3600, 6 * 3600].map((seconds) => 1e3 * seconds),
  ...[1, 2, 7, 14, 28, 91, 365].map((days) => DAY_MS * days),
];

// Dates, where they rise along each line. A gate may well measure the new build first.
function timeAxisOf(lines) {
  const runs = distinct(lines.flatMap(({points}) => points.map(({run}) => run)));
  const dated = lines.every(({points}) =>
    points.every(({run}, i) => run.time > (i > 0 ? points[i - 1].run.time : -Infinity)));
  const positionOf = (run) => (dated ? run.time : run.index);
  const [first, newest] = extent(runs.map(positionOf));
  const last = newest > first ? newest : first + 1;
  const axis = {positionOf, first, last, min: first - 0.02 * (last - first), max: last + 0.02 * (last - first)};
  if (!dated) {
    return {...axis, title: "run, as given", ticks: runs.map(positionOf), format: (i) => String(i + 1)};
  }
  const gap = TICK_GAPS_MS.find((size) => last - first < 10 * size) || last - first;
  const ticks = Array.from({length: 13}, (_, i) => (Math.floor(axis.min / gap) + i) * gap);
  const [from, to] = gap >= DAY_MS ? [0, 10] : gap >= 60e3 ? [5, 16] : [11, 19];
  const format = (time) => new Date(time).toISOString().slice(from, to).replace("T", " ");
  return {...axis, title: "date (UTC)", ticks, format, gap: 36};
}

function markedPoints(line, standing) {
  return line.standing === standing ? line.points.filter(({run}) => run === line.since) : [];
}

function sparkline(line, axis) {
  const shape = (tag, attributes) => {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    return made;
  };
  // From zero, so that noise does not look like a change.
  const [least, most] = extent([0, ...line.points.map((point) => point.value)]);
  const place = ({run, value}) => [
    5 + 80 * (axis.positionOf(run) - axis.first) / (axis.last - axis.first),
    18 - 14 * (value - least) / (most - least || 1),
  ].join();
  const svg = shape("svg", {width: 90, height: 20, "aria-hidden": true});
  svg.append(shape("polyline", {points: line.points.map(place).join(" ")}),
    ...markedPoints(line, "slower").map((point) => shape("path", {d: `M${place(point)}m0,-5l4.5,8h-9z`})));
  return svg;
}

function chartedPoints(axis, line, points) {
  return points.map(({run, ...estimate}) =>
    ({...estimate, x: axis.positionOf(run), place: run.label, note: run === line.since && line.text}));
}

// In a crowd of hosts, those that were asked for or have something to show keep their names. The rest are grey.
function historyCurves(axis, series, wanted) {
  const crowded = series.lines.length > MOST_NAMED_LINES;
  const named = (wanted.length < series.lines.length ? wanted : wanted.filter(isNotable)).slice(0, MOST_NAMED_LINES);
  return distinct([...named, ...series.lines]).map((line) => {
    const isGrey = crowded && !named.includes(line);
    const grey = () => ({
      borderColor: `${colour("series-5")}70`, backgroundColor: colour("series-5"), borderWidth: 1, borderDash: [],
      pointRadius: line.points.length > 1 ? 0 : 2, pointStyle: "circle", order: 1, plain: true,
    });
    return {
      label: line.name || series.measurement, points: chartedPoints(axis, line, line.points),
      group: isGrey && "other hosts", style: isGrey ? grey : () => ({pointRadius: line.points.length > 25 ? 2 : 4}),
    };
  });
}

function addHistoryChart(parent, report, axis, series, wanted) {
  const marks = STANDING_MARKS.map(({standing, tint, pointStyle}) => ({
    label: standing, overlay: true,
    points: wanted.flatMap((line) => chartedPoints(axis, line, markedPoints(line, standing))),
    style: () => ({
      showLine: false, pointRadius: 8, order: -1, borderColor: colour(tint), backgroundColor: colour(tint), pointStyle,
    }),
  }));
  const references = wanted.filter((line) => line.since && line.points.length > 2 && isNotable(line))
    .slice(0, MOST_DATED_LINES).map((line) =>
      ({axis: "x", value: axis.positionOf(line.since), label: sentences(line.name && `${line.name}:`, line.text)}));
  addLineChart(parent, {
    title: seriesTitle(report, series),
    caption: sentences(
      `${series.higherIsBetter ? "Higher" : "Lower"} is better.`,
      series.lines[0].points.some(hasInterval) && INTERVAL_NOTE,
      marks.some(({points}) => points.length > 0) &&
        `A mark is the run from which readbench ${report.finding.source} finds a change.`,
      report.shortNames.has(series.name) && `The case is ${series.name}.`),
    series: [...historyCurves(axis, series, wanted), ...marks], references, x: axis,
    y: {
      title: axisTitleOf(series.measurement), format: formatterOf(series.measurement),
      log: spansOrders(series.lines.flatMap(({points}) => points.map(({value}) => value))),
    },
  });
}

// A series is listed by the worst of the lines that are wanted.
function historyRow(report, axis, series, [line, ...rest], onclick) {
  const others = rest.filter(({alarm}) => alarm).length;
  const format = formatterOf(series.measurement);
  const span = line.standing === "missing" ? `${format(line.after)} → none`
    : line.points.length === 1 && line.standing === "new" ? `none → ${format(line.after)}`
      : `${format(line.before)} → ${format(line.after)}`;
  return [
    element("button", {className: "name", title: series.name, onclick}, seriesTitle(report, series)),
    [
      element("div", {className: sentences(line.standing, line.alarm && "alarm")},
        line.alarm && "▲\u00a0", line.name && `${line.name}: `, line.text || "same"),
      others > 0 && paragraph("quiet", `and ${counted(others, "more host")}`),
    ],
    sparkline(line, axis),
    [span, line.points.length > 1 && line.standing !== "missing" && paragraph("quiet change", line.change)],
  ];
}

function linesWithWords(series, words) {
  const chart = sentences(wordsOfMeasurement(series.name, series.measurement), chartNameOf(series.name));
  return series.lines.filter((line) => line.points.some(({run}) =>
    wordsNotIn(run, series.name, words).every(({word, isHost}) =>
      !isHost && sentences(chart, line.standing, line.name.toLowerCase()).includes(word))));
}

function addHistory(report) {
  const hasHistory = ({points, standing}) => points.length > 1 || !["same", "slow-host"].includes(standing);
  const all = report.finding ? report.series.filter(({lines}) => lines.some(hasHistory)) : [];
  if (all.length === 0) return;
  const axis = timeAxisOf(all.flatMap(({lines}) => lines));
  const [chart, list] = [element("div", {className: "chosen", tabIndex: -1}), element("div", {className: "cases"})];
  chart.setAttribute("role", "group");
  const choose = (series, lines) => {
    replaceContent(chart);
    chart.setAttribute("aria-label", seriesTitle(report, series));
    addHistoryChart(chart, report, axis, series, lines);
  };
  const rowOf = ([series, lines]) => historyRow(report, axis, series, lines, ({target}) => {
    choose(series, lines);
    // The focus goes where the eye does, and the next Tab stops lead back.
    chart.append(element("button", {className: "back", onclick: () => target.focus()}, "Back to the list"));
    chart.focus({preventScroll: true});
    chart.scrollIntoView({block: "nearest"});
  });
  const show = (words) => {
    const found = all.map((series) => [series, linesWithWords(series, words)])
      .filter(([, lines]) => lines.length > 0).sort(([, [a]], [, [b]]) => b.alarm - a.alarm);
    const columns = [["case", "name"], ["now"], ["over time"], ["before → now", "number"]];
    for (const stale of chart.querySelectorAll(".back")) stale.remove();
    replaceContent(list,
      found.length > 0 ? pagedTable(columns, found.length, (i) => rowOf(found[i]), 10) : nothingFound("case"));
  };
  const isReordered = all.some(({lines}) =>
    lines.some(({points}) => points.some(({run}, i) => i > 0 && run.time < points[i - 1].run.time)));
  addSection("history", "Over time",
    isReordered && paragraph("quiet", "in the order given, which is not that of their dates"))
    .append(chart, element("div", {className: "controls"}, filterBox(report, "Find a case or a host", show)), list);
  const first = all.find(({lines}) => lines[0].points.length > 1) || all[0];
  choose(first, first.lines);
  show([]);
}
