// The page of `inspect` and `record`. inspect/inspection_data.hpp describes its data.

const BURST_TRACKS = [
  ["launches", "Host: launches", 2], ["waits", "Host: copy calls and waits", 5], ["kernels", "Device: kernels", 2],
  ["readbacks", "Device: readbacks", 0], ["transfers", "Device: other copies", 3],
];

function addInspectionVerdict(data) {
  const [headline, ...rest] = data.headline;
  document.title = `${headline} · readbench`;
  replaceContent(document.getElementById("verdict"),
    paragraph("quiet context", dotted("readbench inspect", data.trace, `${formatSeconds(data.trace_s)} long`)),
    element("h1", {}, headline),
    paragraph("lead", sentences(...rest)),
    data.remarks.map((text) => paragraph("finding", text)),
    data.notes.map((text) => paragraph("notice", text)));
}

function addWorstBurst({worst, sites}) {
  const whole = worst.length_s + 2 * worst.margin_s;
  const stretch = (className, [start, end], background = "") => {
    const made = element("i", {className});
    Object.assign(made.style, {
      left: `${100 * (start + worst.margin_s) / whole}%`, width: `${100 * (end - start) / whole}%`, background,
    });
    return made;
  };
  const tracks = BURST_TRACKS.filter(([key]) => worst[key].length > 0).map(([key, title, series]) =>
    element("div", {}, paragraph("quiet", title),
      element("div", {className: "track"}, worst[key].map((time) => stretch("", time, `var(--series-${series})`)))));
  const burst = stretch("burst", [0, worst.length_s]);
  burst.append(element("b", {}, `This burst: ${formatSeconds(worst.length_s)}`));
  addSection("burst", "The worst burst of site 1").append(element("figure", {},
    element("div", {className: "tracks"}, burst, tracks),
    element("figcaption", {}, `A burst is a site's reads between two kernels. This one of ${sites[0].label} starts ` +
      `${formatSeconds(worst.at_s)} into the trace. The frame runs from its first call to the next kernel, and the ` +
      `whole picture spans ${formatSeconds(whole)}.`)));
}

function siteAccount(site, index) {
  return element("div", {className: "answer"},
    element("h3", {}, `${index + 1}. ${site.label}`),
    paragraph("finding", site.finding),
    site.cause !== "none" && paragraph("finding", element("b", {}, `Fix (${site.cause}): `), site.how),
    definitions("", [
      ["One read", `${formatBytes(site.bytes / site.count)}, on average`],
      [`All ${counted(site.count, "read")}`, dotted(formatBytes(site.bytes), `${formatSeconds(site.copy_s)} copying`,
        `${formatSeconds(site.wait_s)} from the calls to the copies`, `${formatSeconds(site.idle_s)} idle afterwards`)],
    ]));
}

function addSites({sites, site_count: count, trace_s: length}) {
  const content = addSection("sites", "Call sites, the costliest first");
  const rows = sites.slice(0, 10).map((site, index) => ({
    label: `Site ${index + 1}`, value: site.gain_s,
    text: `${formatSeconds(site.gain_s)} (${formatPercent(site.gain_s / length)})`,
  })).filter((row) => row.value > 0);
  if (rows.length > 1) {
    addBarChart(content, {
      title: "What fixing each site alone would win", caption: "Gains overlap, so they do not add up.", rows,
      axis: {title: "time", format: formatSeconds},
    });
  }
  content.append(...withFold(sites.map(siteAccount), 5, "sites"));
  if (count > sites.length) content.append(paragraph("quiet", `inspect --json lists all ${formatExact(count)}.`));
}

function showInspection(data) {
  addInspectionVerdict(data);
  if (data.sites.length === 0) return;
  addSites(data);
  addWorstBurst(data);
}
