// The two kinds of chart. Each comes with a caption, and with its values as a table.

const INTERVAL_NOTE = "Whiskers are 95% intervals of the median.";

// A browser refuses a canvas that is too tall.
const MOST_BARS = 60;

// Past this, the shortest bar of a linear chart is a sliver.
const LOG_SPAN = 30;

function spansOrders(values) {
  const [least, most] = extent(values);
  return least > 0 && most > LOG_SPAN * least;
}

// As HTML, which wraps where the canvas would cut it off.
function showTooltip({chart, tooltip}) {
  const box = chart.canvas.nextElementSibling;
  box.hidden = tooltip.opacity === 0;
  if (box.hidden) return;
  box.replaceChildren(element("strong", {}, tooltip.title.join(" ")),
    ...[...tooltip.body.flatMap(({lines}) => lines), ...tooltip.footer].map((line) => element("div", {}, line)));
  box.style.left = "0";
  box.style.left = `${Math.max(0, Math.min(tooltip.caretX + 10, chart.width - box.offsetWidth - 1))}px`;
  box.style.top = `${tooltip.caretY + 12}px`;
}

// `configure` takes the width. A chart is made anew when that or the theme changes, since its layout may too.
function addChart(parent, {title, caption}, values, configure) {
  const canvas = element("canvas");
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", `${title}. ${caption}`);
  const plot = element("div", {className: "plot"}, canvas, element("div", {className: "tooltip", hidden: true}));
  const details = element("details", {}, element("summary", {}, "Values"));
  details.addEventListener("toggle", () => details.append(values()), {once: true});
  parent.append(element("figure", {}, element("h3", {}, title), plot, element("figcaption", {}, caption, details)));
  canvas.redraw = () => {
    if (Chart.getChart(canvas)) Chart.getChart(canvas).destroy();
    const {height, ...config} = configure(plot.clientWidth);
    plot.style.height = `${height}px`;
    config.options.maintainAspectRatio = false;
    Object.assign(config.options.plugins.tooltip, {enabled: false, external: showTooltip});
    new Chart(canvas, config);
  };
  canvas.redraw();
}

function redrawCharts() {
  applyTheme();
  for (const canvas of document.querySelectorAll("canvas")) canvas.redraw();
}

// An axis is {title, format}, with `log`, `ticks`, `min` and `max` where it needs them. A log axis starts
// `room` times below its least value, and `gap` is the least distance between labels.
function scaleOf(axis, values) {
  const [least, most] = extent(values);
  const scale = {
    type: axis.log ? "logarithmic" : "linear",
    title: {display: true, text: axis.title + (axis.log ? " (log scale)" : "")},
    ticks: {callback: (value) => withoutZeros(axis.format(value)), maxRotation: 0, autoSkipPadding: axis.gap || 12},
    grid: {drawBorder: false},
  };
  let ticks = axis.ticks;
  if (axis.log) {
    Object.assign(scale, {min: least / (axis.room || 1.25), max: most * 1.25});
    const steps = most / least > 300 ? [1] : most / least > 6 ? [1, 2, 5] : [1, 1.5, 2, 3, 4, 5, 6, 8];
    const decades = Array.from({length: 30}, (_, i) => 10 ** (i - 12));
    ticks = ticks || decades.flatMap((decade) => steps.map((step) => step * decade));
  } else {
    Object.assign(scale, {suggestedMin: Math.min(0, least), suggestedMax: most, min: axis.min, max: axis.max});
    if (!ticks) scale.ticks.maxTicksLimit = 8;
  }
  if (ticks) {
    scale.afterBuildTicks = (built) => {
      built.ticks = ticks.filter((value) => value >= built.min && value <= built.max).map((value) => ({value}));
    };
  }
  return scale;
}

function legendOf(shown, labels) {
  return {display: shown, position: "bottom", align: "start", labels: {color: colour("ink"), ...labels}};
}

function widestText(texts) {
  const context = element("canvas").getContext("2d");
  context.font = chartFont("700");
  return extent(texts.map((text) => context.measureText(text).width))[1];
}

// Each row is an estimate with a `label` and a `text`. `parts` are stacked, each as {label, series, values}, and
// without them the scale may be logarithmic. `columns` adds to the values, each as [title, class, cell of a row].
function addBarChart(parent, spec) {
  const {references = [], columns = []} = spec;
  const rows = spec.rows.slice(0, MOST_BARS);
  const lengths = [...rows, ...references].map(({value}) => value);
  const axis = {...spec.axis, log: !spec.parts && spansOrders(lengths), room: 2};
  const cut = spec.rows.length > MOST_BARS && `Only the first ${MOST_BARS} are drawn; the values hold them all.`;
  const parts = spec.parts || [{label: axis.title, series: 0, values: rows.map((row) => row.value)}];
  const shown = spec.parts || [];
  const values = () => table(
    [["", "name"], [axis.title, "number"], ["95% interval", "number"], ...columns,
      ...shown.map((part) => [part.label, "number"])],
    spec.rows.map((row, i) => [row.label, axis.format(row.value), formatInterval(row, axis.format),
      ...columns.map(([, , cell]) => cell(row)), ...shown.map((part) => axis.format(part.values[i]))]));

  addChart(parent, {title: spec.title, caption: sentences(spec.caption, cut)}, values, (width) => {
    const left = widestText(rows.map((row) => row.label)) + 12;
    const right = widestText(rows.map((row) => row.text)) + 14;
    const above = left + right > 0.5 * width;
    const top = 7 + 15 * references.length;
    const reach = [...lengths, ...rows.flatMap((row) => [row.high, row.mark]).filter((value) => value > 0)];
    const tooltip = {callbacks: {
      label: (item) => `${item.dataset.label}: ${axis.format(item.raw)}`,
      footer: ([item]) => (item ? formatEstimate(rows[item.dataIndex], axis.format) : ""),
    }};
    return {
      type: "bar",
      height: top + rows.length * (above ? 40 : 26) + 56 + (parts.length > 1 ? (above ? 56 : 32) : 0),
      data: {
        labels: rows.map((row) => row.label),
        datasets: parts.map((part) => {
          const fill = spec.tint ? colour(spec.tint) : seriesFill(part.series);
          return {
            label: part.label, data: part.values.slice(0, MOST_BARS), barThickness: above ? 13 : 17,
            backgroundColor: rows.map((row) => (row.alarming ? colour("bad") : fill)),
          };
        }),
      },
      options: {
        indexAxis: "y",
        layout: {padding: above ? {top: top + 12} : {top, left, right}},
        interaction: {mode: "index", axis: "y", intersect: false},
        scales: {x: {...scaleOf(axis, reach), stacked: !axis.log}, y: {display: false, stacked: true}},
        // With a part hidden, a bar would no longer end at its whisker and its text.
        plugins: {legend: {...legendOf(parts.length > 1, {boxWidth: 22}), onClick: null}, tooltip},
      },
      plugins: [referenceLines(references), barIntervals(rows), barTexts(rows, above)],
    };
  });
}

// Each series is {label, points, style}, where a point is an estimate with an `x` and perhaps a `note`. Series of
// one `group` share an entry of the legend. An `overlay` marks points that another series has.
function addLineChart(parent, spec) {
  const {x, y, references = []} = spec;
  const series = spec.series.filter(({points}) => points.length > 0);
  const points = series.flatMap((one) => one.points);
  const nameOf = (point) => point.place || x.format(point.x);
  const entries = distinct(series.map((one) => one.group || one.label));
  const entryOf = (item) => ({...item, text: series[item.datasetIndex].group || item.text});
  const generateLabels = (chart) => [...groupBy(
    Chart.defaults.plugins.legend.labels.generateLabels(chart).map(entryOf), (item) => item.text).values()].map(lastOf);
  const onClick = (event, item, {chart}) => {
    series.forEach((one, i) => (one.group || one.label) === item.text && chart.setDatasetVisibility(i, item.hidden));
    chart.update();
  };
  const values = () => table([["", "name"], [y.title, "number"], ["95% interval", "number"], [""]],
    series.filter((one) => !one.overlay).flatMap((one) => one.points.map((point) =>
      [dotted(!(point.place || "").includes(one.label) && one.label, point.place || `${x.title} ${nameOf(point)}`),
        y.format(point.value), formatInterval(point, y.format), point.note])));
  const referencesOn = (axis) => references.filter((one) => one.axis === axis).map((one) => one.value);
  // One wild whisker would flatten every curve, so it runs off the plot instead.
  const reach = 1.5 * extent(points.map((point) => point.value))[1];
  const heights = points.flatMap(({value, low, high}) => [value, low, Math.min(high, reach)])
    .concat(referencesOn("y")).filter((value) => !y.log || value > 0);
  const tooltip = {
    title: ([item]) => (item ? nameOf(item.raw) : ""),
    label: (item) => `${item.dataset.label}: ${formatEstimate(item.raw, y.format)}`,
    footer: ([item]) => (item && item.raw.note) || "",
  };

  addChart(parent, spec, values, (width) => ({
    type: "line",
    height: 300 + 22 * Math.ceil(entries.length * 130 / width) + 15 * references.length,
    data: {
      datasets: series.map((one, i) => ({
        ...seriesLine(i), ...(one.style ? one.style() : {}), label: one.label, hidden: one.hidden, clip: false,
        data: one.points.map((point) => ({...point, y: point.value})).sort((a, b) => a.x - b.x),
      })),
    },
    options: {
      layout: {padding: {top: 13 + 15 * references.length, right: 6}},
      interaction: {mode: "nearest", intersect: false},
      scales: {x: scaleOf(x, [...points.map((point) => point.x), ...referencesOn("x")]), y: scaleOf(y, heights)},
      plugins: {
        legend: {...legendOf(true, {usePointStyle: true, boxWidth: 10, boxHeight: 7, generateLabels}), onClick},
        tooltip: {callbacks: tooltip},
      },
    },
    plugins: [pointIntervals(), referenceLines(references)],
  }));
}
