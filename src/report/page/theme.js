// Colours from the style sheet. Every series also has a hatching, a dash and a point, for readers without colour.

const HATCHINGS = [
  [],
  [[0, 8, 8, 0]],
  [[4, 0, 4, 8]],
  [[0, 0, 8, 8]],
  [[0, 8, 8, 0], [0, 0, 8, 8]],
  [[0, 4, 8, 4]],
  [[0, 4, 8, 4], [4, 0, 4, 8]],
];
const DASHES = [[], [7, 4], [2, 3], [10, 3, 2, 3], [4, 4], [12, 5]];
const POINTS = ["circle", "rect", "triangle", "rectRot", "crossRot", "star"];

function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

function seriesColour(series) {
  return colour(`series-${series % DASHES.length}`);
}

function seriesFill(series) {
  const context = element("canvas", {width: 8, height: 8}).getContext("2d");
  context.fillStyle = seriesColour(series);
  context.fillRect(0, 0, 8, 8);
  context.strokeStyle = colour("card");
  context.lineWidth = 1.3;
  for (const line of HATCHINGS[series % HATCHINGS.length]) strokeLine(context, ...line);
  return context.createPattern(context.canvas, "repeat");
}

function seriesLine(series) {
  const lap = Math.floor(series / DASHES.length);
  return {
    borderColor: seriesColour(series), backgroundColor: seriesColour(series), borderWidth: 2, pointRadius: 4,
    borderDash: DASHES[series % DASHES.length], pointStyle: POINTS[(series + lap) % POINTS.length],
  };
}

function strokeLine(context, x1, y1, x2, y2) {
  context.beginPath();
  context.moveTo(x1, y1);
  context.lineTo(x2, y2);
  context.stroke();
}

function applyTheme() {
  Chart.defaults.color = colour("muted");
  Chart.defaults.borderColor = colour("grid");
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  Chart.defaults.animation = false;
}

function chartFont(weight = "normal") {
  return `${weight} 12px ${Chart.defaults.font.family}`;
}
