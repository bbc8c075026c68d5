// Copy bandwidth: against size where a kernel was measured at several, and else kernel by kernel.

const RATE_AXIS = {title: "bandwidth (GB/s)", format: formatFigure};

function isKernelArm(one) {
  return !one.arm || one.arm === one.axes.get("kernel");
}

function sizeOf(one) {
  return Number(one.axes.get("bytes"));
}

function copiesOf(run) {
  return casesOf(run, "hugepage/copy").filter((one) => one.rate.value > 0);
}

// The read-only or write-only cases under the conditions of `copy`. They run cold, so they limit no warm copy.
function limitsOf(run, way, copy) {
  const isShared = ([axis, value]) => ["bytes", "arm"].includes(axis) || copy.axes.get(axis) === value;
  return casesOf(run, `hugepage/${way}`)
    .filter((one) => one.rate.value > 0 && copy.axes.get("cache") !== "warm" && [...one.axes].every(isShared));
}

function rateReference(axis, name, gbps) {
  return gbps > 0 ? [{axis, value: gbps, label: `${name}: ${formatRate(gbps)}`}] : [];
}

function addSizeChart(parent, run, title, copies, observed) {
  const pointsOf = (cases) => cases.map((one) => ({...one.rate, x: sizeOf(one)}));
  const kernels = [...groupBy(copies, (one) => one.axes.get("kernel"))];
  const rank = ([kernel, cases]) => (kernel === "memcpy" ? Infinity : lastOf(cases).rate.value);
  const shown = [...kernels].sort((a, b) => rank(b) - rank(a)).slice(0, 5);
  const curveOf = (kernel) => ({label: kernel[0], points: pointsOf(kernel[1]), hidden: !shown.includes(kernel)});
  const curves = kernels.map(curveOf).sort((a, b) => a.hidden - b.hidden);
  const limits = [["read", "circle", []], ["write", "rect", [2, 2]]].map(([way, pointStyle, borderDash]) => ({
    label: `${way} limit`, points: pointsOf(limitsOf(run, way, copies[0])),
    style: () =>
      ({pointStyle, borderDash, borderColor: colour("muted"), backgroundColor: colour("card"), borderWidth: 1}),
  }));
  addLineChart(parent, {
    title, series: [...curves, ...limits],
    caption: sentences(
      INTERVAL_NOTE,
      limits[0].points.length > 0 && "The read limit is reading without writing.",
      curves.length > shown.length && "Click a kernel in the legend to show it."),
    x: {title: "size", format: formatBytes, log: true, ticks: distinct(copies.map(sizeOf)).sort((a, b) => a - b)},
    y: RATE_AXIS, references: rateReference("y", "observed", observed),
  });
}

// A question records each speedup from its paired rounds, over the memcpy that its answer starts from.
function speedupOver(one, memcpy) {
  return one.figure("speedup") || (memcpy && one.rate.value / memcpy.rate.value);
}

// `memcpyBeside` gives memcpy under a case's own conditions.
function addRateBars(parent, {title, cases, labels, references, best, memcpy, memcpyBeside = () => {}}) {
  const rows = cases.map((one, i) =>
    ({...one.rate, one, label: labels[i], text: formatRate(one.rate.value), strong: labels[i] === best}));
  const shown = (ratio) => ratio > 0 && formatRatio(ratio);
  const columns = [
    ["over memcpy", "number", ({one}) => shown(speedupOver(one, memcpy))],
    ["over memcpy in this condition", "number",
      ({one}) => memcpyBeside(one) && shown(memcpyBeside(one).time.value / one.time.value)],
  ];
  addBarChart(parent, {title, caption: INTERVAL_NOTE, rows, axis: RATE_AXIS, references, columns});
}

function kernelLabel(run, one) {
  const chosen = asObject(run.facts.get(one.name)).kernel;
  return one.axes.get("kernel") === "auto" && chosen ? `auto = ${chosen}` : one.axes.get("kernel");
}

function showBandwidth(parent, run, observed) {
  const copies = copiesOf(run);
  const seen = rateReference("x", "observed", observed);
  const groups = groupBy(copies.filter(isKernelArm), (one) => one.describe(["bytes", "kernel"]));
  addFigures(parent, groups, (holder, title, cases) => {
    if (distinct(cases.map(sizeOf)).length > 1) return addSizeChart(holder, run, title, cases, observed);
    const read = limitsOf(run, "read", cases[0]).find((one) => sizeOf(one) === sizeOf(cases[0]));
    cases.sort((a, b) => b.rate.value - a.rate.value);
    const labels = cases.map((one) => kernelLabel(run, one));
    addRateBars(holder, {
      title: `Each kernel at ${formatBytes(sizeOf(cases[0]))}: ${title}`, cases, labels, best: labels[0],
      references: [...rateReference("x", "read limit", read && read.rate.value), ...seen],
      memcpy: cases[labels.indexOf("memcpy")],
    });
  });
  const conditions = copies.filter((one) => !isKernelArm(one) && one.arm !== "control");
  addFigures(parent, groupBy(conditions, (one) => one.axes.get("kernel")), (holder, kernel, cases) => {
    const labels = cases.map((one) => (aboutArm(run, one.axes) || one.arm).replace(`${kernel}, `, ""));
    const memcpyBeside = (one) => kernel !== "memcpy" &&
      conditions.find(({arm}) => arm === `${one.arm.slice(0, -kernel.length)}memcpy`);
    addRateBars(holder, {title: `${kernel} under other conditions`, cases, labels, references: seen, memcpyBeside});
  });
}

// Each ceiling measures one size. Several on one host make a curve, from the newest figure of each case.
function joinedCeilings(runs) {
  const ceilings = runs.filter((run) => run.command === "ceiling");
  const hostOf = (run) => dotted(run.hostName, run.cpu);
  const alike = ceilings.filter((run) => hostOf(run) === hostOf(lastOf(ceilings)));
  const cases = [...new Map(alike.flatMap((run) => run.cases).map((one) => [one.name, one])).values()]
    .filter((one) => isKernelArm(one) || ["read", "write"].includes(one.arm));
  if (distinct(cases.map(sizeOf)).length < 2) return [];
  return [{...lastOf(alike), cases, label: `${alike.length} ceiling runs together`}];
}

function addBandwidth(report) {
  const runs = report.runs.filter((run) => copiesOf(run).length > 0);
  // `run` takes no --observed, so it borrows the newest that a question was given on the same host.
  const observedFor = (run) => observedRate(run) || lastOf(report.runs
    .filter((other) => other.hostName === run.hostName).map(observedRate).filter(Boolean));
  addRunSection(report, {id: "bandwidth", title: "Bandwidth", runs: [...runs, ...joinedCeilings(runs)]},
    (parent, run) => showBandwidth(parent, run, observedFor(run)));
}
