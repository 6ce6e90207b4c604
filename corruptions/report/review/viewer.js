// One frame at a time, over the whole window.

const PAN_PX = 100;
const ROLE_NAMES = { image: "The frame's file", clean: "The clean scene's file" };
const viewer = { frames: [], index: 0, finding: -1, turn: 0 };
const viewedFrame = () => viewer.frames[viewer.index];

// The viewer has an entry in the browser's history, so Back closes it.
function openViewer(chosen, index) {
  if (!byId("viewer").open) {
    if (!history.state?.viewer) {
      history.replaceState(null, "", addressWith({ frame: "" }));
      history.pushState({ viewer: true }, "");
    }
    byId("viewer").showModal();
  }
  Object.assign(viewer, { frames: chosen, index });
  stage.fitted = true;
  showFrame(index);
}

function goneText(frame, role) {
  const path = attempt(() => decodeURIComponent(frame.files[role][0]), frame.files[role][0]);
  return `${ROLE_NAMES[role]} is gone from ${path}, or cannot be read.`;
}

function showFinding(index) {
  const located = viewedFrame().findings.filter((finding) => finding.close_up);
  if (!located.length) return;
  viewer.finding = index % located.length;
  zoomToBox(located[viewer.finding].close_up.box_xywh);
}

function findingRow(finding, layers) {
  const index = layers.findings.findIndex((layer) => layer.finding === finding);
  const name = element("b", { className: finding.level }, `${finding.level}: ${finding.check}`);
  if (index < 0) return element("li", {}, name, element("p", {}, finding.message));
  const [x, y, width, height] = finding.close_up.box_xywh;
  const canvas = element("canvas", { width, height });
  const own = { ...layers, findings: [layers.findings[index]] };
  paint(canvas, { x: x + width / 2, y: y + height / 2, scale: 1 }, own, { cleanShare: 0, mask: true, wrong: true });
  const closeUp = element("button", { className: "close-up", title: "Zoom to this finding", onclick: () => showFinding(index) }, canvas);
  return element("li", {}, swatch(finding.colour), name, element("p", {}, finding.message), closeUp);
}

async function showFrame(index) {
  if (index < 0 || index >= viewer.frames.length) return;
  const frame = viewer.frames[index];
  const moved = frame.key !== viewedFrame().key; // The levels of one frame keep the view.
  const turn = ++viewer.turn;
  Object.assign(viewer, { index, finding: -1 });
  byId("stage").ariaBusy = "true";
  byId("frame-name").textContent = fullName(frame);
  byId("position").textContent = `${index + 1} of ${viewer.frames.length}`;
  const objects = frame.objects.map((object) => `${object.class_name}, ${object.box_xywh[3]} px tall`);
  const facts = [frame.size_wh?.join("x"), shareText(frame), frame.scene && `scene ${frame.scene}`, ...objects];
  byId("facts").textContent = facts.filter(Boolean).join(" · ");
  showVerdict();

  const layers = await embeddedLayers(frame);
  if (turn !== viewer.turn) return;
  Object.assign(stage, { layers, size: frame.size_wh ?? [2, 1], fitted: stage.fitted || moved });
  byId("findings").replaceChildren(...frame.findings.map((finding) => findingRow(finding, layers)));
  byId("pixel").textContent = "";
  redraw();

  const roles = Object.keys(frame.files);
  const originals = await Promise.all(roles.map((role) => loadedFromAny(frame.files[role])));
  if (turn !== viewer.turn || !byId("viewer").open) return;
  roles.forEach((role, i) => originals[i] && (layers[role] = [checkedLayer(originals[i], layers[role], stage.size)]));
  const gone = roles.filter((role, i) => !originals[i]).map((role) => goneText(frame, role));
  const reduced = ["image", "clean"].some((role) => layers[role].length && !layers[role][0].isFile);
  byId("reduced").textContent = [...gone, "This is the page's own copy, which is sharp only in close-ups."].join(" ");
  byId("reduced").hidden = !reduced;
  // Browsers limit how often the address may change, so it waits for a held key's last frame.
  history.replaceState(history.state, "", addressWith({ frame: fullName(frame) }));
  drawStage();
  byId("stage").ariaBusy = "false";
}

function showVerdict() {
  const rejected = Boolean(viewedFrame()) && review.rejected.has(viewedFrame().key);
  byId("rejected").checked = rejected;
  byId("stage").classList.toggle("marked", rejected);
}

function setWipe(percent) {
  byId("wipe").value = percent;
  redraw();
}

byId("rejected").oninput = ({ target }) => setRejected([viewedFrame()], target.checked);
byId("previous").onclick = () => showFrame(viewer.index - 1);
byId("next").onclick = () => showFrame(viewer.index + 1);
byId("close").onclick = () => byId("viewer").close();
byId("viewer").onclose = () => {
  if (byId("viewer").open) return; // It was opened again at once.
  if (history.state?.viewer) history.back();
  else focusCard(viewedFrame());
};
document.addEventListener("rejections", showVerdict);

const KEYS = {
  arrowleft: () => showFrame(viewer.index - 1),
  arrowright: () => showFrame(viewer.index + 1),
  home: () => showFrame(0),
  end: () => showFrame(viewer.frames.length - 1),
  "shift arrowleft": () => pan(-PAN_PX, 0),
  "shift arrowright": () => pan(PAN_PX, 0),
  "shift arrowup": () => pan(0, -PAN_PX),
  "shift arrowdown": () => pan(0, PAN_PX),
  "+": () => zoomStep(1),
  "=": () => zoomStep(1),
  "-": () => zoomStep(-1),
  0: zoomToFit,
  1: () => zoomTo(1),
  n: () => showFinding(viewer.finding + 1),
  m: () => byId("show-mask").click(),
  l: () => byId("show-labels").click(),
  f: () => byId("show-wrong").click(),
  s: () => byId("show-beside").click(),
  r: ({ repeat }) => repeat || byId("rejected").click(),
  c: () => setWipe(byId("wipe").value < 100 ? 100 : 0),
  "[": () => setWipe(Number(byId("wipe").value) - 5),
  "]": () => setWipe(Number(byId("wipe").value) + 5),
};

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const action = (event.shiftKey && KEYS[`shift ${key}`]) || KEYS[key];
  // Many keyboards type brackets with Alt, or with AltGr, which Windows reports as Ctrl and Alt.
  const forTheBrowser = event.metaKey || (event.altKey ? !"[]".includes(key) : event.ctrlKey);
  if (!byId("viewer").open || !action || forTheBrowser) return;
  event.preventDefault();
  action(event);
});
