// One frame at a time, over the whole window.

const viewer = { frames: [], index: 0 };
const viewedFrame = () => viewer.frames[viewer.index];

function openViewer(shown, index) {
  viewer.frames = shown;
  if (!byId("viewer").open) byId("viewer").showModal();
  showFrame(index);
}

function showFrame(index) {
  if (index < 0 || index >= viewer.frames.length) return;
  viewer.index = index;
  const frame = viewedFrame();
  const [width, height] = frame.size_wh ?? [2, 1];
  byId("picture").style.setProperty("--aspect", width / height);
  for (const role of ["image", "clean", "labels"]) byId(role).src = pictureAddress(frame, role) ?? "data:,";
  drawMask(frame);
  byId("frame-name").textContent = fullName(frame);
  byId("position").textContent = `${index + 1} of ${viewer.frames.length}`;
  const objects = frame.objects.map((object) => `${object.class_name}, ${object.box_xywh[3]} px tall`);
  const facts = [frame.size_wh?.join("x"), shareText(frame), frame.scene && `scene ${frame.scene}`, ...objects];
  byId("facts").textContent = facts.filter(Boolean).join(" · ");
  byId("findings").replaceChildren(
    ...frame.findings.map(({ level, check, message, patches_xywh }) => {
      const swatch = element("i", { className: check, hidden: !patches_xywh.length });
      return element("li", {}, swatch, element("b", { className: level }, check), ` ${message}`);
    }),
  );
  const outline = (box, { check }) => {
    const [left, top, across, down] = box.map((value, i) => `${(100 * value) / (i % 2 ? height : width)}%`);
    const style = `left:${left};top:${top};width:${across};height:${down}`;
    return element("div", { className: check, title: check, style });
  };
  byId("boxes").replaceChildren(
    ...frame.findings.flatMap((finding) => finding.patches_xywh.map((box) => outline(box, finding))),
  );
  applySwitches();
}

// An outline and a faint fill, so that what the mask covers can still be seen.
function drawMask(frame) {
  const canvas = byId("mask");
  const pen = canvas.getContext("2d");
  pen.clearRect(0, 0, canvas.width, canvas.height);
  const address = pictureAddress(frame, "mask");
  if (!address) return;
  const mask = element("img", { src: address });
  mask.onload = () => {
    if (frame !== viewedFrame()) return;
    Object.assign(canvas, { width: mask.width, height: mask.height });
    for (const [x, y] of [[-1, 0], [1, 0], [0, -1], [0, 1]]) pen.drawImage(mask, x, y);
    Object.assign(pen, { globalCompositeOperation: "destination-out", globalAlpha: 0.86 });
    pen.drawImage(mask, 0, 0);
  };
}

function applySwitches() {
  const frame = viewedFrame();
  const has = (role) => role in frame.pictures;
  const wipe = Number(byId("wipe").value);
  byId("stage").style.setProperty("--wipe", `${wipe}%`);
  byId("image").hidden = !has("image");
  byId("clean").hidden = byId("wipe").hidden = byId("wipe-keys").hidden = !has("clean");
  byId("divider").hidden = !has("clean") || wipe % 100 === 0;
  byId("mask").hidden = !byId("show-mask").checked;
  byId("labels").hidden = byId("legend").hidden = !has("labels") || !byId("show-labels").checked;
  byId("boxes").hidden = !byId("show-boxes").checked;
  byId("rejected").checked = rejected.has(frame.key);
  byId("stage").classList.toggle("marked", rejected.has(frame.key));
}

function setWipe(percent) {
  byId("wipe").value = percent;
  applySwitches();
}

for (const id of ["wipe", "show-mask", "show-labels", "show-boxes"]) byId(id).oninput = applySwitches;
byId("rejected").oninput = ({ target }) => {
  setRejected([viewedFrame().key], target.checked);
  applySwitches();
};
byId("previous").onclick = () => showFrame(viewer.index - 1);
byId("next").onclick = () => showFrame(viewer.index + 1);
byId("close").onclick = () => byId("viewer").close();
byId("stage").onpointerdown = byId("stage").onpointermove = (event) => {
  const { left, width } = byId("stage").getBoundingClientRect();
  if (event.buttons === 1) setWipe((100 * (event.clientX - left)) / width);
};

const KEYS = {
  arrowleft: () => showFrame(viewer.index - 1),
  arrowright: () => showFrame(viewer.index + 1),
  home: () => showFrame(0),
  end: () => showFrame(viewer.frames.length - 1),
  m: () => byId("show-mask").click(),
  l: () => byId("show-labels").click(),
  f: () => byId("show-boxes").click(),
  r: () => byId("rejected").click(),
  c: () => setWipe(byId("wipe").value < 100 ? 100 : 0),
  "[": () => setWipe(Number(byId("wipe").value) - 5),
  "]": () => setWipe(Number(byId("wipe").value) + 5),
};

document.addEventListener("keydown", (event) => {
  const action = KEYS[event.key.toLowerCase()];
  if (!byId("viewer").open || !action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});
