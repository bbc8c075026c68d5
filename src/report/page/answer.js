// A question's answer, as the terminal gave it, and its key figures.

function tile(label, figure, note) {
  return element("div", {className: "tile"}, element("span", {className: "quiet"}, label),
    element("strong", {}, figure), element("span", {className: "quiet"}, note));
}

function armName(arm) {
  return arm === "all" ? "all fixes" : arm;
}

function speedupText(one) {
  const [value, low, high] = ["speedup", "speedup_low", "speedup_high"].map((name) => one.figure(name));
  const interval = formatInterval({low, high}, formatFigure);
  return value > 0 && sentences(formatRatio(value), interval && `(${interval})`);
}

// The user's whole frame: the readback, the device's share, and the rest of an observed time.
function frameOf(run, one) {
  const {frame_s: frame} = run.arms.get(one.arm) || {};
  const readback = 1 / one.figure("frames_per_second") || one.time.value;
  return frame > 0 ? frame : readback + Math.max(0, verdictFor(run, one).unexplained_s || 0);
}

// In the whole frame, as the terminal gives it.
function gainOf(run, one, baseline) {
  const isWholeFrame = !(verdictFor(run, one).unexplained_s > 0);
  return one.figure("overall_speedup") ||
    (isWholeFrame ? one.figure("speedup") : frameOf(run, baseline) / frameOf(run, one));
}

function meetsTarget(run, one) {
  return asList(verdictFor(run, one).meets_target).includes(one.arm) && !(frameOf(run, one) * run.given.target_fps > 1);
}

// With several devices, the run's own verdict is only the first one's.
function verdictFor(run, one) {
  const own = run.devices.find(({device}) => (asObject(device).name || device) === one.axes.get("device"));
  return own ? asObject(own.verdict) : run.verdict;
}

function targetTile(run, cases) {
  const meeting = cases.filter((one) => meetsTarget(run, one));
  const met = meeting[0] === cases[0] ? "met already" : `met with ${meeting.map(({arm}) => armName(arm)).join(" or ")}`;
  return tile(`Target: ${withoutZeros(formatFigure(run.given.target_fps))} frames/s`,
    formatSeconds(1 / run.given.target_fps), meeting.length === 0 ? "not met" : met);
}

function readbackTiles(run) {
  const all = casesOf(run, "padding/readback");
  const cases = all.filter((one) => one.axes.get("device") === all[0].axes.get("device"));
  if (cases.length === 0) return [];
  const fixes = cases.slice(1).filter((one) => [run.verdict.fix, run.verdict.best, "all"].includes(one.arm));
  return [
    tile("Today", formatSeconds(frameOf(run, cases[0])), "a frame"),
    ...fixes.map((one) => tile(`With ${armName(one.arm)}`, formatSeconds(frameOf(run, one)),
      gainOf(run, one, cases[0]) > 0 && `a gain of ${formatRatio(gainOf(run, one, cases[0]))}`)),
    run.given.target_fps > 0 && targetTile(run, cases),
  ];
}

function answerTiles(run) {
  const {verdict} = run;
  const interval = (ends, format) => Array.isArray(ends) && formatInterval({low: ends[0], high: ends[1]}, format);
  return [
    ...readbackTiles(run),
    verdict.ceiling_gbps > 0 && tile("Best copy", formatRate(verdict.ceiling_gbps), verdict.best_kernel),
    verdict.read_gbps > 0 && tile("Read limit", formatRate(verdict.read_gbps), "reading without writing"),
    verdict.link_to_host_gbps > 0 && tile("Link", formatRate(verdict.link_to_host_gbps), "to the host"),
    verdict.observed_fraction > 0 && observedRate(run) && tile("Observed", formatRate(observedRate(run)),
      `${formatPercent(verdict.observed_fraction)} of the ceiling`),
    verdict.per_command_s >= 0 && tile("One command", formatSeconds(verdict.per_command_s),
      interval(verdict.per_command_interval_s, formatSeconds)),
    verdict.break_even_shard_bytes > 0 && tile("Break-even shard", formatBytes(verdict.break_even_shard_bytes),
      interval(verdict.break_even_interval_bytes, formatBytes)),
  ].filter(Boolean);
}

// Each value of the verdict, under the path of its keys.
function flattened(value, path) {
  const isPlain = (item) => item === null || typeof item !== "object";
  if (isPlain(value) || (Array.isArray(value) && value.every(isPlain))) return [[path, value]];
  return Object.entries(value).flatMap(([key, inner]) =>
    flattened(inner, sentences(path, Array.isArray(value) ? `#${Number(key) + 1}` : key)));
}

function answerFigures(run) {
  const known = flattened(run.verdict, "").filter(([, value]) => value !== null && asText(value) !== "");
  return known.length > 0 && element("details", {className: "figures"}, element("summary", {}, "The answer's figures"),
    table([["", "name"], ["value"]], readableFacts(known)));
}

function answerOf(run) {
  const advice = howOf(run, run.verdict.fix);
  const how = advice && !run.findings.some((text) => text.includes(advice.textContent)) && advice;
  return {
    headline: run.headline || run.summary, tiles: answerTiles(run),
    details: [
      ...run.findings.map((text) => paragraph("finding", text)),
      how && element("div", {className: "answer"}, paragraph("quiet", `How to apply ${run.verdict.fix}`), how),
    ],
  };
}
