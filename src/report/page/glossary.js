// What stages, modes and arms are, in plain words.

// A stage keeps its look in every chart.
const STAGES = [
  {name: "destination", series: 0, about: "getting the buffers to read into: allocating, zero-filling and freeing"},
  {name: "generate", series: 2, about: "making the read commands and handing them to the device"},
  {name: "wait", series: 3, about: "waiting for the device to finish its copies"},
  {name: "copy", series: 1, about: "copying the bytes out, with the page faults and any fused work of that pass"},
  {name: "strip", series: 4, about: "a further pass that drops the padding and puts the rows in order"},
  {name: "convert", series: 5, about: "a further pass that changes the elements' type"},
  {name: "join", series: 6, about: "a further pass that joins the devices' parts into one tensor"},
];

const CARD_MODES = new Map([
  ["per-core", "a command and a doorbell for each core"],
  ["batched", "the same commands behind one doorbell"],
  ["gather", "one command for all cores"],
]);

const GPU_MODES = new Map([
  ["per-core", "a copy and a wait for each piece"],
  ["batched", "a copy for each piece, and one wait"],
  ["gather", "a kernel that gathers, and one copy"],
]);

// A question's run file explains its own arms. These are for plain runs.
const STRATEGIES = new Map([
  ["padded", "the padding is copied too, and kept"],
  ["strip-after", "everything is copied, and a second pass drops the padding"],
  ["strip-fused", "one pass copies only the useful bytes"],
  ["pitched", "2D copies skip the padding"],
  ["device-packed", "the device packs the tensor, so that no padding leaves it"],
]);

// Empty where nothing is known.
function aboutArm(run, axes) {
  const arm = axes.get("arm") || axes.get("strategy");
  const {about} = run.arms.get(arm) || {};
  return about ? asText(about) : STRATEGIES.get(arm) || "";
}

function howOf(run, arm) {
  const {how} = run.arms.get(arm) || {};
  return how && element("pre", {}, [how].flat().map(asText).join("\n"));
}
