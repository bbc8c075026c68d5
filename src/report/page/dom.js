// The page's building blocks. Text only ever enters as text nodes, so no name can become markup.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) {
    if (child) made.append(child);
  }
  return made;
}

function paragraph(className, ...children) {
  return element("p", {className}, ...children);
}

// The last click hides the button, and the keyboard's focus then goes to the first thing that it showed.
function moreButton(holder, showMore) {
  const more = element("button", {className: "more"});
  more.onclick = () => {
    const first = holder.children.length;
    showMore();
    if (!more.hidden) return;
    holder.children[first].tabIndex = -1;
    holder.children[first].focus();
  };
  return more;
}

// Each column is [title, class]. Shows `step` rows at a time, so that a huge run opens as fast as a small one.
// `rowAt` is asked for each row once, in order, and gives its cells. A row may bring a `heading` to stand above it.
function pagedTable(columns, count, rowAt, step) {
  const cells = (tag, contents) => element("tr", {}, contents.map((content, i) =>
    element(tag, {className: tag === "td" || columns[i][1] === "number" ? columns[i][1] || "" : ""}, content)));
  const body = element("tbody");
  const more = moreButton(body, () => show(4 * step));
  let shown = 0;
  const show = (rows) => {
    for (const end = Math.min(count, shown + rows); shown < end; ++shown) {
      const row = rowAt(shown);
      if (row.heading) body.append(element("tr", {}, element("th", {colSpan: columns.length}, row.heading)));
      body.append(cells("td", row));
    }
    more.hidden = shown === count;
    more.textContent = `Show more (${formatExact(count - shown)} left)`;
  };
  show(step);
  const head = element("thead", {}, cells("th", columns.map(([title]) => title)));
  return element("div", {}, element("div", {className: "scroll"}, element("table", {}, head, body)), more);
}

// A column with nothing in it is left out.
function table(columns, rows, step = 50) {
  const filled = [...columns.keys()].filter((i) => rows.some((row) => row[i]));
  return pagedTable(filled.map((i) => columns[i]), rows.length, (row) => filled.map((i) => rows[row][i]), step);
}

// Each entry is [term, ...meaning].
function definitions(className, entries) {
  return element("dl", {className},
    entries.flatMap(([term, ...meaning]) => [element("dt", {}, term), element("dd", {}, ...meaning)]));
}

// The first few items, and the rest behind a fold.
function withFold(items, shown, noun) {
  if (items.length <= shown + 1) return items;
  const summary = element("summary", {}, `${formatExact(items.length - shown)} more ${noun}`);
  return [...items.slice(0, shown), element("details", {}, summary, items.slice(shown))];
}

function picker(label, options, chosen, onChange) {
  const select = element("select", {onchange: () => onChange(select.selectedIndex)},
    options.map((text) => element("option", {}, text)));
  select.setAttribute("aria-label", label);
  select.selectedIndex = chosen;
  return select;
}

function replaceContent(parent, ...children) {
  for (const canvas of parent.querySelectorAll("canvas")) Chart.getChart(canvas).destroy();
  parent.replaceChildren(...children.flat().filter(Boolean));
}

// Returns the element for its content.
function addSection(id, title, control) {
  const content = element("div");
  const heading = element("div", {className: "heading"}, element("h2", {}, title), control);
  document.getElementById("sections").append(element("section", {id}, heading, content));
  document.getElementById("contents").append(element("a", {href: `#${id}`}, title));
  return content;
}

// A section that shows one of `runs` at a time: at first the last that asked `question`, or else the last.
// `show` fills an element from a run.
function addRunSection(report, {id, title, runs, question}, show) {
  if (runs.length === 0) return;
  const asked = runs.map((run) => run.command).lastIndexOf(question);
  const first = asked >= 0 ? asked : runs.length - 1;
  const choose = (i) => {
    replaceContent(content);
    show(content, runs[i]);
  };
  const labels = runs.map((run) => run.label);
  const control = runs.length > 1 ? picker("Run", labels, first, choose)
    : report.runs.length > 1 && paragraph("quiet", labels[0]);
  const content = addSection(id, title, control);
  choose(first);
}

// Draws the first few groups, and more on request.
function addFigures(parent, groups, draw) {
  const waiting = [...groups];
  const holder = element("div");
  const show = () => {
    for (const [title, members] of waiting.splice(0, 3)) draw(holder, title, members);
    more.hidden = waiting.length === 0;
    more.textContent = `Show more charts (${waiting.length} left)`;
  };
  const more = moreButton(holder, show);
  parent.append(holder, more);
  show();
}
