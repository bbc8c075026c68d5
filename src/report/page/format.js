// Figures as text: three significant digits, and a unit.

function formatExact(value) {
  return Number.isInteger(value) && Math.abs(value) < 1e15 ? value.toLocaleString("en-US") : String(value);
}

function formatFigure(value) {
  return Math.abs(value) >= 999.5 ? formatExact(Math.round(value)) : value === 0 ? "0" : value.toPrecision(3);
}

// A count in full, and anything else as a figure.
function formatAmount(value) {
  return Number.isInteger(value) ? formatExact(value) : formatFigure(value);
}

// For an axis, where 10.0 would be noise.
function withoutZeros(text) {
  return text.replace(/(\.\d*[1-9])0+(?!\d)|\.0+(?!\d)/, "$1");
}

function formatScaled(value, units) {
  const [size, unit] = units.find(([least]) => Math.abs(value) >= 0.9995 * least) || units[units.length - 1];
  return value === 0 ? "0" : `${formatFigure(value / size)} ${unit}`;
}

function formatSeconds(seconds) {
  return formatScaled(seconds, [[1, "s"], [1e-3, "ms"], [1e-6, "µs"], [1e-9, "ns"]]);
}

function formatBytes(bytes) {
  return withoutZeros(formatScaled(bytes, [[2 ** 30, "GiB"], [2 ** 20, "MiB"], [1024, "KiB"], [1, "B"]]));
}

function formatRate(gbps) {
  return `${formatFigure(gbps)} GB/s`;
}

function formatRatio(ratio) {
  return `${formatFigure(ratio)}×`;
}

function formatPercent(fraction) {
  return `${Number((100 * fraction).toPrecision(fraction > 0.99 ? 4 : 2))}%`;
}

function formatterOf(measurement) {
  return measurement.endsWith("(s)") ? formatSeconds : formatFigure;
}

// The ticks of a time carry their own units.
function axisTitleOf(measurement) {
  return measurement.replace(/\(s\)$/, "");
}

// An estimate is {value, low, high}, and may lack the last two.
function hasInterval(estimate) {
  return Number.isFinite(estimate.low) && Number.isFinite(estimate.high);
}

function formatInterval(estimate, format) {
  return hasInterval(estimate) ? `${format(estimate.low)} – ${format(estimate.high)}` : "";
}

function formatEstimate(estimate, format) {
  return format(estimate.value) + (hasInterval(estimate) ? ` (${formatInterval(estimate, format)})` : "");
}

function counted(count, noun) {
  return `${formatExact(count)} ${noun}${count === 1 ? "" : "s"}`;
}

// Joins those that apply.
function sentences(...parts) {
  return parts.filter(Boolean).join(" ");
}

function dotted(...parts) {
  return parts.filter(Boolean).join(" · ");
}

function asText(value) {
  if (Array.isArray(value)) return value.map(asText).join(", ");
  return typeof value === "string" ? value : JSON.stringify(value);
}
