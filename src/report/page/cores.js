// Time against core count for each mode, with the break-even point.

function coresOf(one) {
  return Number(one.axes.get("cores"));
}

function coreCases(run) {
  return casesOf(run, "dispatch/readback", "dispatch/pipeline", "dispatch/generate")
    .filter((one) => coresOf(one) > 0 && (!one.arm || /^(total|shard)-/.test(one.arm)));
}

function isShardSeries(one) {
  return Boolean(one.arm) && one.arm.startsWith("shard-");
}

function coreGroupOf(one) {
  const amount = isShardSeries(one) ? `${formatBytes(sizeOf(one) / coresOf(one))} on each core`
    : sizeOf(one) > 0 && `${formatBytes(sizeOf(one))} in all`;
  return [one.benchmark, amount, one.describe(["bytes", "cores", "mode"])].filter(Boolean).join(", ");
}

// The fit gives a shard size. With a fixed total, that is a core count.
function breakEvenOf(run, cases) {
  const shard = run.verdict.break_even_shard_bytes;
  if (!(shard > 0)) return {note: run.command === "sweep" ? "" : "readbench sweep finds the break-even point."};
  const note = `A command costs more than its copy for shards under ${formatBytes(shard)}`;
  if (isShardSeries(cases[0])) return {note: `${note}.`};
  const total = sizeOf(cases[0]);
  const [least, most] = extent(cases.map(coresOf));
  const cores = total / shard;
  const count = counted(Math.round(cores), "core");
  if (cores > 100 * most || cores < least / 100) return {note: `${note}: at ${count}, far off this chart.`};
  const [low, high] = run.verdict.break_even_interval_bytes || [];
  const beyond = cores > most ? " It lies beyond the measured counts." : "";
  return {
    note: `${note}: right of the dashed line, whose band is its 95% interval.${beyond}`,
    line: {axis: "x", value: cores, low: total / high, high: total / Math.max(low, 1), label: `break-even: ${count}`},
  };
}

function addCoreChart(parent, run, title, cases) {
  const {note, line} = breakEvenOf(run, cases);
  const pointOf = (one) => ({
    ...one.time, x: coresOf(one),
    note: one.axes.get("mode") !== "per-core" && one.figure("speedup") > 0 && `${speedupText(one)} over per-core`,
  });
  const series = [...groupBy(cases, (one) => one.axes.get("mode"))]
    .map(([label, members]) => ({label, points: members.map(pointOf)}));
  const hostOnly = cases[0].figure("host_only") === 1 ? " The times are host cost only." : "";
  const simulated = cases[0].figure("simulated") === 1 ? " The times include the software device's." : "";
  const counts = distinct(cases.map(coresOf)).sort((a, b) => a - b);
  const ticks = lastOf(counts) / counts[0] >= 16 ? Array.from({length: 14}, (_, i) => 4 ** i) : counts;
  const meanings = (cases[0].axes.get("device") || "soft") === "soft" ? CARD_MODES : GPU_MODES;
  const modes = series.filter(({label}) => meanings.has(label)).map(({label}) => `${label} is ${meanings.get(label)}.`);
  addLineChart(parent, {
    title, series, caption: sentences(INTERVAL_NOTE + hostOnly + simulated, ...modes, note),
    references: line ? [line] : [],
    x: {title: "cores", format: formatExact, log: true, ticks},
    y: {title: "time", format: formatSeconds, log: true},
  });
}

function addCores(report) {
  const runs = report.runs.filter((run) => coreCases(run).length > 0);
  addRunSection(report, {id: "cores", title: "Time against cores", runs, question: "sweep"}, (parent, run) =>
    addFigures(parent, groupBy(coreCases(run), coreGroupOf),
      (holder, title, cases) => addCoreChart(holder, run, title, cases)));
}

// `sweep --shard-bytes`: the fastest mode for each size and count of pieces.
function showWinners(parent, run) {
  const winners = asList(run.verdict.winners).map(asObject);
  const counts = distinct(winners.map(({count}) => count)).sort((a, b) => a - b);
  const cellOf = (winner) => winner && [
    element(winner.sure ? "strong" : "span", {}, asText(winner.mode), !winner.sure && "?"),
    paragraph("quiet", formatSeconds(winner.time_s)),
  ];
  const rows = [...groupBy(winners, ({bytes}) => bytes)].sort(([a], [b]) => a - b).map(([bytes, all]) =>
    [formatBytes(bytes), ...counts.map((count) => cellOf(all.find((winner) => winner.count === count)))]);
  const crossovers = asList(run.verdict.crossovers).map(asObject).map(({count, bytes, below, above}) =>
    element("li", {},
      `With ${counted(count, "piece")}, use ${below} under ${formatBytes(bytes)}, and from there ${above}.`));
  parent.append(
    element("figure", {}, table([["each piece"], ...counts.map((count) => [counted(count, "piece")])], rows),
      element("figcaption", {}, "A question mark means that another mode is within the noise.")),
    element("ul", {}, crossovers));
}

function addWinners(report) {
  const runs = report.runs.filter((run) => asList(run.verdict.winners).length > 0);
  addRunSection(report, {id: "winners", title: "Fastest mode", runs}, showWinners);
}
