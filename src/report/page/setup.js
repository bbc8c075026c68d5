// Where and how a run was measured, and everything that any run warned of.

const CASE_PROBLEMS = [
  ["failed", "Failed"], ["placement_faults", "Placement not verified"], ["skipped", "Not measured"],
];

// Each distinct text once, with its runs and cases. Skipped cases are minor: they put no figure in doubt.
function warningsOf(report) {
  const found = [];
  for (const run of report.runs) {
    for (const text of run.warnings) found.push({run, text});
    for (const [name, facts] of run.facts) {
      for (const [key, label] of CASE_PROBLEMS) {
        const cause = asObject(facts)[key];
        if (cause) found.push({run, name, text: `${label}: ${asText(cause)}`, minor: key === "skipped"});
      }
    }
  }
  return [...groupBy(found, (one) => one.text)].map(([text, all]) => ({
    text, minor: Boolean(all[0].minor),
    runs: distinct(all.map((one) => one.run)), cases: distinct(all.map((one) => one.name).filter(Boolean)),
  })).sort((a, b) => a.minor - b.minor);
}

function addWarnings(report) {
  const warnings = warningsOf(report);
  if (warnings.length === 0) return;
  const folded = (noun, names) => names.length > 0 && element("details", {},
    element("summary", {}, counted(names.length, noun)), names.map((name) => paragraph("name", name)));
  addSection("warnings", "Warnings").append(element("ul", {}, warnings.map(({text, runs, cases}) =>
    element("li", {}, text, folded("case", cases),
      report.runs.length > 1 && folded("run", runs.map((run) => run.label))))));
}

function factList(title, entries) {
  const known = entries.filter(([, value]) => value !== undefined && value !== "");
  return known.length > 0 && element("div", {}, element("h3", {}, title),
    definitions("facts", known.map(([name, value]) => [name, asText(value)])));
}

// A key ends in its unit, as in observed_s.
function readableFacts(entries) {
  const formats = [
    [/_s(?= |$)/, formatSeconds], [/_gbps(?= |$)/, formatRate],
    [/_bytes(?= |$)/, (bytes) => `${formatAmount(bytes)} B`],
    [/(?<=speedup)$/, formatRatio], [/(?<=_fraction|_error)$/, formatPercent],
  ];
  return entries.map(([key, value]) => {
    const isNumber = [value].flat().every(Number.isFinite);
    const [unit, format] = (isNumber && formats.find(([ending]) => ending.test(key))) ||
      ["", isNumber ? formatAmount : asText];
    return [key.replace(unit, "").replace(/_/g, " "), [value].flat().map(format).join(", ")];
  });
}

// Whether each case's threads and pages were seen to be where they were meant to be. Only the suite's run file
// says so.
function placementVerdict(runs) {
  const checks = runs.flatMap((run) => [...run.recordsByCase].map(([name, records]) => {
    if (run.origin !== "suite" || !run.facts.has(name)) return "unknown";
    const loose = records.some((record) => valueIn(record, "threads_pinned") < valueIn(record, "threads"));
    return loose || asObject(run.facts.get(name)).placement_faults ? "no" : "yes";
  }));
  const count = (answer) => checks.filter((check) => check === answer).length;
  const share = (answer) => `${formatExact(count(answer))} of ${counted(checks.length, "case")}`;
  if (count("no") > 0) return {failed: true, text: `no, not in ${share("no")}`};
  if (count("yes") === 0) return {text: "not recorded"};
  return {text: `yes, in ${share("yes")}${count("unknown") > 0 ? "; the rest don't record it" : ""}`};
}

// What the cases really got, as every distinct value.
function placementOf(run) {
  const figures = (name) => distinct(run.records.map((record) => valueIn(record, name))).filter(Number.isFinite)
    .sort((a, b) => a - b);
  const facts = (key) => distinct([...run.facts.values()].map((one) => asObject(one)[key]).filter(Boolean)).join(", ");
  const range = (values, format) => (values.length === 0 ? "" : distinct(extent(values).map(format)).join(" – "));
  const watched = run.records.filter((record) => record.names.includes("threads_pinned"));
  const loose = distinct(watched.filter((record) => valueIn(record, "threads_pinned") < valueIn(record, "threads"))
    .map((record) => record.name)).length;
  const pinning = loose === 0 ? "all stayed pinned" : `not pinned in ${counted(loose, "case")}`;
  return [
    ["verified", placementVerdict([run]).text],
    ["threads", watched.length === 0 ? "" : pinning],
    ["CPUs seen", range([...figures("cpu_min"), ...figures("cpu_max")], String)],
    ["source pages", facts("pages")],
    ["source page size", figures("source_page_bytes").map(formatBytes).join(", ")],
    ["source on huge pages", range(figures("source_huge_fraction"), formatPercent)],
    ["source node", figures("source_node").join(", ")],
    ["destination node", figures("destination_node").join(", ")],
    ["device", facts("device")], ["device model", facts("device_model")], ["timer", facts("timer")],
  ];
}

function showSetup(parent, run) {
  const {config} = run;
  const own = run.ours ? [["version", config.version], ["commit", config.commit], ["seed", config.seed]] : [];
  const words = run.ours && Array.isArray(config.command_line) ? config.command_line.map(asText) : [];
  const quoted = (word) => (/^[\w./:=,+-]+$/.test(word) ? word : `'${word.replace(/'/g, "'\\''")}'`);
  parent.append(element("div", {className: "columns"},
    run.ours ? factList("Host", readableFacts(Object.entries(run.host)))
      : factList("As the file has it", Object.entries(config)),
    factList("Placement", placementOf(run)),
    factList("Run", [["name", run.name], ["started", run.date], ["model", run.model], ...own]),
    factList("Workload", readableFacts(Object.entries(run.workload))),
    factList("Given", readableFacts(Object.entries(run.given))),
    factList("Tags", Object.entries(run.tags))));
  if (words.length > 0) parent.append(element("h3", {}, "Command"), paragraph("name", words.map(quoted).join(" ")));
}

function addSetup(report) {
  addRunSection(report, {id: "setup", title: "Host and placement", runs: report.runs}, showSetup);
}
