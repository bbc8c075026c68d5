// What Chart.js does not draw, as plug-ins: intervals, reference lines, and the text beside bars.

function plugin(id, draw) {
  return {
    id,
    afterDatasetsDraw(chart) {
      chart.ctx.save();
      Object.assign(chart.ctx, {font: chartFont(), textBaseline: "middle", lineWidth: 1.2});
      chart.ctx.strokeStyle = chart.ctx.fillStyle = colour("ink");
      draw(chart, chart.ctx);
      chart.ctx.restore();
    },
  };
}

function clipToPlot({ctx, chartArea: area}) {
  ctx.beginPath();
  ctx.rect(area.left - 4, area.top, area.width + 8, area.height);
  ctx.clip();
}

// The middle goes first, since case names differ at their ends.
function shortened(context, text, width) {
  let shown = text;
  for (let kept = Math.min(text.length, 200); kept > 2 && context.measureText(shown).width > width; --kept) {
    shown = `${text.slice(0, kept >> 1)}…${text.slice(-(kept >> 1))}`;
  }
  return shown;
}

// Text that stays legible over lines and bars. It clears its whole box, as a dash between digits reads as a point.
function haloText(context, text, x, y) {
  context.save();
  const {actualBoundingBoxLeft: before, actualBoundingBoxRight: after} = context.measureText(text);
  context.fillStyle = colour("card");
  context.fillRect(x - before - 2, y - 7, before + after + 4, 14);
  context.restore();
  context.fillText(text, x, y);
}

function barIntervals(rows) {
  return plugin("barIntervals", (chart, context) => {
    clipToPlot(chart);
    rows.forEach((row, i) => {
      const y = chart.scales.y.getPixelForValue(i);
      if (hasInterval(row)) {
        const ends = [row.low, row.high].map((value) => chart.scales.x.getPixelForValue(value));
        strokeLine(context, ends[0], y, ends[1], y);
        for (const x of ends) strokeLine(context, x, y - 4, x, y + 4);
      }
      if (row.mark > 0) {
        context.textAlign = "center";
        context.fillText("◆", chart.scales.x.getPixelForValue(row.mark), y);
      }
    });
  });
}

function pointIntervals() {
  return plugin("pointIntervals", (chart, context) => {
    clipToPlot(chart);
    chart.data.datasets.forEach((series, i) => {
      if (!chart.isDatasetVisible(i) || series.plain) return;
      context.strokeStyle = series.borderColor;
      // Crowded whiskers would hide their curve.
      context.globalAlpha = chart.chartArea.width / series.data.length < 15 ? 0.25 : 1;
      for (const point of series.data.filter(hasInterval)) {
        const x = chart.scales.x.getPixelForValue(point.x);
        const ends = [point.low, point.high].map((value) => chart.scales.y.getPixelForValue(value));
        strokeLine(context, x, ends[0], x, ends[1]);
        for (const y of ends) strokeLine(context, x - 3, y, x + 3, y);
      }
    });
  });
}

// Each reference is {axis, value, label}, and with low and high it gets a band. The labels stand
// above the plot, each on a line of its own.
function referenceLines(references) {
  return plugin("referenceLines", (chart, context) => {
    const {left, right, top, bottom} = chart.chartArea;
    const labels = references.map((reference, i) => {
      const pixel = (value) => chart.scales[reference.axis].getPixelForValue(value);
      const at = pixel(reference.value);
      const y = top - 12 - 15 * i;
      context.font = chartFont("600");
      const text = shortened(context, reference.label, chart.width - 30);
      const width = context.measureText(text).width;
      context.setLineDash([5, 3]);
      if (reference.axis === "y") {
        strokeLine(context, left, at, right, at);
        strokeLine(context, right - width - 27, y, right - width - 6, y);
        return [text, right - width, y];
      }
      if (hasInterval(reference)) {
        const [from, to] = [Math.max(left, pixel(reference.low)), Math.min(right, pixel(reference.high))];
        context.globalAlpha = 0.1;
        context.fillRect(from, top, to - from, bottom - top);
        context.globalAlpha = 1;
      }
      strokeLine(context, at, y - 6, at, bottom);
      return [text, at + 5 + width < chart.width ? at + 5 : Math.max(0, at - 5 - width), y];
    });
    for (const label of labels) haloText(context, ...label);
  });
}

// Beside each bar, or above it where the chart is too narrow for that.
function barTexts(rows, above) {
  return plugin("barTexts", (chart, context) => {
    rows.forEach((row, i) => {
      const y = chart.scales.y.getPixelForValue(i) - (above ? 16 : 0);
      context.font = chartFont(row.strong ? "700" : "normal");
      context.textAlign = "right";
      haloText(context, row.text, chart.width - 1, y);
      const {left} = chart.chartArea;
      const room = above ? chart.width - left - context.measureText(row.text).width - 12 : left - 10;
      context.textAlign = above ? "left" : "right";
      haloText(context, shortened(context, row.label, room), left - (above ? 0 : 8), y);
    });
  });
}
