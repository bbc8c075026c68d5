// Unpacks what report_data.cpp wrote. Names come from users' files, so they key Maps and never plain objects.

function asObject(value) {
  return value !== null && typeof value === "object" && !Array.isArray(value) ? value : {};
}

function asList(value) {
  return Array.isArray(value) ? value : [];
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

function distinct(values) {
  return [...new Set(values)];
}

function extent(values) {
  return values.filter(Number.isFinite)
    .reduce(([least, most], value) => [Math.min(least, value), Math.max(most, value)], [Infinity, -Infinity]);
}

function lastOf(items) {
  return items[items.length - 1];
}

function valueIn(record, measurement) {
  return record.values[record.names.indexOf(measurement)];
}

// The axes in the name of one of our own cases.
function axesOf(name) {
  return new Map(name.split("/").slice(2).map((part) => part.split(":")));
}

// One of our own cases, with a time.
class Case {
  constructor(time, records) {
    this.name = time.name;
    this.time = time;
    this.benchmark = time.name.split("/").slice(0, 2).join("/");
    this.axes = axesOf(time.name);
    this.arm = this.axes.get("arm");
    this.records = records;
  }

  // From the repetition whose time is nearest to the median, so that the figures belong together.
  figure(measurement) {
    const distance = (record) => Math.abs(valueIn(record, "time(s)") - this.time.value);
    return valueIn(this.records.reduce((a, b) => (distance(b) < distance(a) ? b : a)), measurement);
  }

  // Of the bytes that the user needs, since a fused strip never reads the rest.
  get rate() {
    const over = (seconds) => (this.figure("useful_bytes") || this.figure("moved_bytes")) / seconds / 1e9;
    return {value: over(this.time.value), low: over(this.time.high), high: over(this.time.low)};
  }

  // Such as "cache cold, threads 1".
  describe(leftOut) {
    return [...this.axes].filter(([axis]) => axis !== "arm" && !leftOut.includes(axis))
      .map(([axis, value]) => (axis === "bytes" ? formatBytes(Number(value)) : `${axis} ${value}`)).join(", ");
  }
}

function unpackRun(packed, index, pool) {
  const config = asObject(JSON.parse(packed.config || "{}"));
  const ours = packed.origin === "suite" || packed.origin === "profiler";
  const part = (key) => asObject(ours ? config[key] : null);
  const list = (key) => asList(ours && config[key]);
  const run = {
    index, config, ours, name: packed.name, origin: packed.origin, model: packed.model,
    hostName: packed.host, date: packed.start.slice(0, 19).replace("T", " "),
    time: Date.parse(`${packed.start.slice(0, 19)}Z`),
    command: ours && typeof config.command === "string" ? config.command : "",
    summary: ours && typeof config.summary === "string" ? config.summary : "",
    headline: ours && typeof config.headline === "string" ? config.headline : "",
    findings: list("findings").map(asText),
    devices: list("devices").map(asObject),
    arms: new Map(list("arms").map(asObject).map((arm) => [arm.name, arm])),
    verdict: part("verdict"), given: part("given"), workload: part("workload"),
    host: part("host"), tags: part("tags"), facts: new Map(Object.entries(part("cases"))),
    warnings: packed.warnings,
    records: packed.records.map(([name, iteration, names, values, targets]) =>
      ({name: pool[name], iteration, names: pool[names], values, targets})),
    figures: packed.figures.map(([name, measurement, higherIsBetter, value, low, high]) =>
      ({name: pool[name], measurement: pool[measurement], higherIsBetter, value, low, high})),
  };
  run.cpu = run.host.cpu_model ? asText(run.host.cpu_model) : "";
  run.recordsByCase = groupBy(run.records, (record) => record.name);
  run.cases = run.figures.filter((figure) => run.origin === "suite" && !figure.higherIsBetter && figure.value > 0)
    .map((time) => new Case(time, run.recordsByCase.get(time.name)));
  return run;
}

// No two runs get one label. Unless it was given a name, a run goes by its command.
function labelRuns(runs, withHosts) {
  for (const run of runs) {
    const isDate = run.date && run.name.replace("T", " ").startsWith(run.date);
    run.label = dotted(withHosts && run.hostName, isDate ? run.command : run.name, run.date);
  }
  for (const alike of groupBy(runs, (run) => run.label).values()) {
    if (alike.length > 1) alike.forEach((run) => (run.label = dotted(run.label, `run ${run.index + 1}`)));
  }
}

// {finding, runs, hosts, series, shortNames}, with the oldest run first.
function loadReport(packed) {
  const runs = packed.runs.map((run, index) => unpackRun(run, index, packed.pool));
  // As `trend` calls it.
  if (runs.some((run) => run.hostName)) runs.forEach((run) => (run.hostName = run.hostName || "unnamed host"));
  const hosts = groupBy(runs, (run) => run.hostName);
  labelRuns(runs, hosts.size > 1);
  const series = seriesOf(packed.series, runs);
  return {finding: packed.finding, runs, hosts, series, shortNames: new Map(packed.shortNames)};
}

function casesOf(run, ...benchmarks) {
  return run.cases.filter((one) => benchmarks.includes(one.benchmark));
}

function observedRate(run) {
  const gbps = run.workload.moved_bytes / run.given.observed_s / 1e9;
  return gbps > 0 && Number.isFinite(gbps) ? gbps : undefined;
}

// A question's arms have names. Other cases go by the axes in which they differ.
function labelsOf(cases) {
  const arms = cases.map((one) => one.arm);
  if (arms.every(Boolean) && distinct(arms).length === cases.length) return arms;
  const varying = distinct(cases.flatMap((one) => [...one.axes.keys()]))
    .filter((axis) => cases.some((one) => one.axes.get(axis) !== cases[0].axes.get(axis)));
  return cases.map((one) => varying.map((axis) => one.axes.get(axis)).filter(Boolean).join(", ") || one.describe([]));
}
