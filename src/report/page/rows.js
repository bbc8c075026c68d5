// Every row of every run, in a table that can be filtered.

// The records that match, each with the positions of its matching measurements. A word may be in the words
// of the case or in the measurement's name.
function matchingRecords(runs, words) {
  const found = [];
  for (const run of runs) {
    for (const record of run.records) {
      const open = wordsNotIn(run, record.name, words);
      const positions = [...record.names.keys()].filter((i) =>
        open.every(({word, isHost}) => !isHost && wordsOfMeasurement(record.name, record.names[i]).includes(word)));
      if (positions.length > 0) found.push({run, record, positions});
    }
  }
  return found;
}

function valueCell(value) {
  const rounded = Number.isInteger(value) ? value : Number(value.toPrecision(6));
  return element("span", {title: String(value)},
    rounded !== 0 && Math.abs(rounded) < 1e-4 ? rounded.toExponential() : formatExact(rounded));
}

// A case's long name stands once, above its rows.
function* rowCells(found, withRun, withTarget) {
  for (const {run, record, positions} of found) {
    const where = [withRun && run.label, record.iteration > 0 && `iteration ${record.iteration}`].filter(Boolean);
    const targets = new Map(record.targets);
    for (const i of positions) {
      const cells = [record.names[i], valueCell(record.values[i])];
      if (withTarget) cells.push(targets.has(i) && valueCell(targets.get(i)));
      if (i === positions[0]) {
        cells.heading = [element("span", {className: "name"}, record.name), ...where.map((text) => ` · ${text}`)];
      }
      yield cells;
    }
  }
}

function addRows(report) {
  const newestFirst = [...report.runs].reverse();
  const several = newestFirst.length > 1;
  const withTarget = newestFirst.some((run) => run.records.some((record) => record.targets.length > 0));
  const columns = [["case and measurement"], ["value", "number"], ...(withTarget ? [["target", "number"]] : [])];
  const [status, list] = [paragraph("quiet"), element("div")];
  status.setAttribute("role", "status");
  const chosen = {runs: newestFirst, words: []};
  const show = (change) => {
    const {runs, words} = Object.assign(chosen, change);
    const found = matchingRecords(runs, words);
    const count = found.reduce((sum, {positions}) => sum + positions.length, 0);
    const cells = rowCells(found, several, withTarget);
    status.textContent = counted(count, "row");
    replaceContent(list, count > 0 ? pagedTable(columns, count, () => cells.next().value, 20) : nothingFound("row"));
  };
  const controls = element("div", {className: "controls"},
    filterBox(report, "Filter, as in: memcpy 4 KiB bandwidth", (words) => show({words})),
    several && picker("Run", ["All runs", ...newestFirst.map((run) => run.label)], 0,
      (i) => show({runs: i === 0 ? newestFirst : [newestFirst[i - 1]]})),
    status);
  addSection("rows", "All rows").append(controls, list);
  show({});
}
