// Finding cases by what is typed: parts of their names, or the words that the charts use for them.

// A size becomes one word with a mark in front, so that "4 KiB" does not find 64 KiB.
function searchable(text) {
  return text.toLowerCase().replace(/(?:^|\s)(\d[\d.,]*) ?(b|[kmg]ib)\b/g, " \0$1$2");
}

// `onChange` gets a list of {word, isHost}. A host's whole name means that host, so that n1 does not find n10.
function filterBox(report, label, onChange) {
  const hosts = new Set([...report.hosts.keys()].map((name) => name.toLowerCase()));
  const input = element("input", {type: "search", placeholder: label});
  input.setAttribute("aria-label", label);
  input.oninput = () => onChange(searchable(input.value).split(/[,:]?(?:\s+|$)/).filter((word) => /[^·=]/.test(word))
    .map((word) => ({word, isHost: hosts.size > 1 && hosts.has(word)})));
  return input;
}

function nothingFound(noun) {
  return paragraph("nothing", `No ${noun} has all of these words. Try fewer, or a part of one.`);
}

// What the charts call a benchmark's cases.
const CHART_NAMES = new Map([
  ["hugepage/copy", "bandwidth each kernel at"], ["hugepage/read", "bandwidth read limit"],
  ["hugepage/write", "bandwidth write limit"], ["padding/readback", "time per readback by stage"],
]);

function chartNameOf(name) {
  return CHART_NAMES.get(name.split("/").slice(0, 2).join("/")) || "";
}

function wordsOfMeasurement(name, measurement) {
  const isRate = measurement.endsWith("(GB/s)");
  const isCharted = chartNameOf(name).startsWith("bandwidth") ? isRate : measurement.endsWith("time(s)");
  return sentences(measurement.toLowerCase(), isRate && "bandwidth rate", isCharted && chartNameOf(name),
    measurement.endsWith("speedup") && "gain");
}

function chartWordsOf(run, name) {
  const axes = axesOf(name);
  const bytes = Number(axes.get("bytes"));
  const isShard = (axes.get("arm") || "").startsWith("shard-");
  return sentences(
    bytes > 0 && formatBytes(bytes),
    isShard && `${formatBytes(bytes / axes.get("cores"))} on each core`,
    axes.has("arm") && aboutArm(run, axes),
    axes.get("arm") === "all" && armName("all"),
    axes.has("workload") && asText(run.workload.description || ""),
    asText(asObject(run.facts.get(name)).kernel || ""));
}

// Made on first use, since most pages are never searched.
function wordsOfCase(run, name) {
  run.wordsByCase = run.wordsByCase || new Map();
  if (!run.wordsByCase.has(name)) {
    const charted = run.origin === "suite" && chartWordsOf(run, name);
    run.wordsByCase.set(name, searchable(sentences(name, charted, run.name, run.label)));
  }
  return run.wordsByCase.get(name);
}

// The words that neither the case nor its run holds.
function wordsNotIn(run, name, words) {
  return words.filter(({word, isHost}) =>
    (isHost ? run.hostName.toLowerCase() !== word : !wordsOfCase(run, name).includes(word)));
}
