// Time by stage, for the baseline and each fix, against the target frame time.

// With repetitions, the stages are one repetition's, scaled to add up to the median.
function stageSeconds(one, stage) {
  return (one.figure(`${stage}_time(s)`) || 0) * one.time.value / one.figure("time(s)");
}

function stageRow(run, one, label, baseline) {
  const verdict = verdictFor(run, one);
  const meets = meetsTarget(run, one);
  const gain = one !== baseline && gainOf(run, one, baseline) > 0 && formatRatio(gainOf(run, one, baseline));
  const share = one.figure("device_share(s)");
  const frame = frameOf(run, one);
  return {
    ...one.time, one, label, meets, gain, frame,
    text: sentences(meets && "✓", dotted(formatSeconds(frame), gain)),
    strong: Boolean(one.arm) && [verdict.fix, verdict.best].includes(one.arm),
    mark: share > one.time.value ? share : undefined,
  };
}

const STAGE_COLUMNS = [
  ["frame", "number", ({frame}) => formatSeconds(frame)],
  ["gain", "number", ({gain}) => gain],
  ["useful rate", "number", ({one}) => one.rate.value > 0 && formatRate(one.rate.value)],
];

function stagesIn(rows) {
  return STAGES.filter(({name}) => rows.some(({one}) => stageSeconds(one, name) > 0));
}

// With no `stages`, each bar is whole.
function addStageChart(parent, title, rows, references, stages) {
  const parts = stages.map(({name, series}) =>
    ({label: name, series, values: rows.map(({one}) => stageSeconds(one, name))}));
  const target = references.find(({isTarget}) => isTarget);
  const caption = sentences(
    INTERVAL_NOTE,
    rows.some(({meets}) => meets) && "✓ meets the target.",
    target && rows.some(({value, meets}) => value < target.value && !meets) &&
      "A bar inside the target has no ✓ where the whole frame is too slow, or not surely fast enough.",
    rows.some(({frame, value}) => frame > 1.01 * value) &&
      "The figures beside a bar are for the whole frame, which also holds the device's share and any other time.",
    rows.some(({mark}) => mark) && "◆ is the device's share, where that holds the frame rate back.",
    rows.some(({one}) => one.figure("host_only") === 1) && "The bars are host cost only.");
  addBarChart(parent, {
    title, caption, rows, references, columns: STAGE_COLUMNS, parts: parts.length > 0 ? parts : undefined,
    tint: parts.length === 0 && "whole", axis: {title: "time per readback", format: formatSeconds},
  });
}

function stageKey(run, rows) {
  const arms = rows.map(({one, label}) => [label, aboutArm(run, one.axes), howOf(run, one.arm)])
    .filter(([, about]) => about);
  const list = (title, entries) =>
    entries.length > 0 && element("div", {}, element("h3", {}, title), definitions("key", entries));
  return element("div", {className: "columns"},
    list("What each bar changes", arms.map(([label, about, how]) =>
      [label, about, how && element("details", {}, element("summary", {}, "How"), how)])),
    list("What each stage is", stagesIn(rows).map(({name, about}) => [name, about])));
}

function workloadGroups(run) {
  return groupBy(casesOf(run, "padding/readback"), (one) => {
    const workload = run.workload.description || one.axes.get("workload");
    return `${workload}, device ${one.axes.get("device") || "soft"}`;
  });
}

function timeReference(name, seconds, note) {
  return seconds > 0 ? [{axis: "x", value: seconds, label: `${name}: ${formatSeconds(seconds)}${note}`}] : [];
}

function showStages(parent, run) {
  const frame = 1 / run.given.target_fps;
  const fps = frame > 0 ? withoutZeros(formatFigure(run.given.target_fps)) : "";
  const target = timeReference("target", frame, ` (${fps} frames/s)`).map((line) => ({...line, isTarget: true}));
  const observed = timeReference("observed", run.given.observed_s, "");
  addFigures(parent, workloadGroups(run), (holder, title, cases) => {
    const labels = labelsOf(cases);
    const rows = cases.map((one, i) => stageRow(run, one, labels[i], cases[0]));
    // Parts don't add up on a log scale, so that gets a chart of its own, and a line that is far out stays there.
    const references = [...observed, ...target];
    const lengths = [...rows, ...references].map(({value}) => value);
    const stages = stagesIn(rows);
    const needsLog = stages.length > 0 && spansOrders(lengths);
    const slowest = extent(rows.map((row) => row.value))[1];
    addStageChart(holder, title, rows, references.filter(({value}) => !needsLog || value < 4 * slowest), stages);
    holder.append(stageKey(run, rows));
    if (needsLog) addStageChart(holder, "The same times on a log scale", rows, references, []);
    const near = rows.filter((row) => row.value < slowest / 8);
    if (frame < slowest / 8 && near.length > 0) {
      addStageChart(holder, "Close-up of the fastest arms", near, target, stagesIn(near));
    }
  });
}

function addStages(report) {
  const runs = report.runs.filter((run) => casesOf(run, "padding/readback").length > 0);
  addRunSection(report, {id: "stages", title: "Time by stage", runs, question: "diagnose"}, showStages);
}
