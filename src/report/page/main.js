// Builds the page, and keeps its charts in step with the window.

function buildPage() {
  applyTheme();
  const packed = JSON.parse(document.getElementById("data").textContent);
  if (packed.inspection) {
    showInspection(packed.inspection);
    return;
  }
  const report = loadReport(packed);
  const charts = [addStages, addBandwidth, addWinners, addCores, addBytes, addCases];
  const across = [addHosts, addHistory];
  const middle = report.finding ? [...across, ...charts] : [...charts, ...across];
  for (const add of [addVerdict, ...middle, addWarnings, addSetup, addRows]) {
    try {
      add(report);
    } catch (error) {
      // An edited file may hold anything, and the other parts are still worth seeing.
      console.error(error);
      document.getElementById("sections").append(paragraph("notice", `A part could not be shown: ${error}`));
    }
  }
}

function followWindow() {
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redrawCharts);
  // A phone resizes its height on every scroll.
  let width = document.body.clientWidth;
  addEventListener("resize", () => {
    if (width !== document.body.clientWidth) redrawCharts();
    width = document.body.clientWidth;
  });
}

buildPage();
followWindow();
