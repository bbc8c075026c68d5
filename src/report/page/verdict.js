// The top of the page: the answer, its key figures, and anything that should temper it.

const OTHER_TOOLS = new Map([["upstream", "CSV results"], ["google-benchmark", "Google Benchmark"]]);

function inventoryOf(report) {
  const cases = distinct(report.runs.flatMap((run) => [...run.recordsByCase.keys()])).length;
  const several = report.runs.length > 1;
  return {
    headline: `${counted(cases, "case")} measured${several ? ` in ${report.runs.length} runs` : ""}.`,
    rest: "A verdict takes a question, such as readbench diagnose, or an earlier run of the same cases.",
    details: [], tiles: [],
  };
}

// Says where `runs` come from, and names nothing that is true of only some of them.
function contextLine(runs) {
  const shared = (textOf, noun) => {
    const texts = distinct(runs.map(textOf));
    return texts.length === 1 ? texts[0] : noun && counted(texts.length, noun);
  };
  const dates = runs.map((run) => run.date).filter(Boolean).sort();
  return dotted(
    shared((run) => (run.command ? `readbench ${run.command}` : OTHER_TOOLS.get(run.origin) || "readbench")),
    shared((run) => run.hostName, "host"), shared((run) => run.cpu, "CPU model"),
    distinct([dates[0], lastOf(dates)]).join(" to "), runs.length > 1 && counted(runs.length, "run"));
}

function otherAnswer(label, ...texts) {
  return element("div", {className: "answer"}, paragraph("quiet", label),
    texts.map((text) => paragraph("", asText(text))));
}

// What `trend` or `compare` finds, in its own words.
function findingOf({headline, sentences: found, notes}) {
  const lines = found.map(({alarm, text}) =>
    paragraph(alarm ? "finding alarm" : "finding", alarm ? "▲ " : "◆ ", text));
  return {
    headline, tiles: [],
    details: [...withFold(lines, 6, "findings"),
      ...withFold(notes.map((note) => paragraph("quiet", note)), 3, "notes")],
  };
}

function addVerdict(report) {
  const newestFirst = report.runs.filter((run) => run.summary).reverse();
  const answered = [...groupBy(newestFirst, (run) => dotted(run.command, run.hostName, run.cpu)).values()]
    .map(([run]) => run);
  const leading = !report.finding && (answered.find((run) => run.command === "diagnose") || answered[0]);
  const {headline, rest, details, tiles} = leading ? answerOf(leading)
    : report.finding ? findingOf(report.finding) : inventoryOf(report);
  const warnings = warningsOf(report).filter((warning) => !warning.minor);
  const placement = placementVerdict(report.runs);

  document.title = `${headline} · readbench`;
  replaceContent(document.getElementById("verdict"),
    paragraph("quiet context", contextLine(leading ? [leading] : report.runs)),
    element("h1", {className: headline.length > 120 ? "long" : ""}, headline),
    rest && paragraph("lead", rest),
    details,
    tiles.length > 0 && element("div", {className: "tiles"}, tiles),
    leading && answerFigures(leading),
    leading && leading.devices.map(({device, summary, findings}) =>
      otherAnswer(asText(asObject(device).name || device), summary, ...asList(findings))),
    withFold(answered.filter((run) => run !== leading)
      .map((run) => otherAnswer(contextLine([run]), run.headline || run.summary, ...run.findings)), 4, "answers"),
    paragraph(`placement ${placement.failed ? "notice" : "quiet"}`,
      element("a", {href: placement.failed && warnings.length > 0 ? "#warnings" : "#setup"}, "Placement verified"),
      `: ${placement.text}.`),
    warnings.length > 0 && paragraph("notice warnings",
      element("a", {href: "#warnings"}, counted(warnings.length, "warning")),
      `: ${warnings[0].text}${warnings.length > 1 ? " …" : ""}`));
}
