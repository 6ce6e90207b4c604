// A frame's layers on a canvas. A `view` has the frame's point at the canvas's centre, and its `scale`: the
// screen's pixels for one of the frame's. The dataset's files may be drawn but never read back, so masks,
// labels and wrong pixels come from the page itself, at the frame's own size.

const BACKDROP = "#30343c";

// A layer is a picture and the box of the frame that it covers.
async function loadLayer(address, box) {
  const picture = await loaded(address);
  return picture && { picture, box };
}

// All that the page itself holds of a frame. `image` and `clean` are lists of layers, the sharpest last.
async function embeddedLayers(frame) {
  const whole = [0, 0, ...(frame.size_wh ?? [2, 1])];
  const layer = (number, box = whole) => loadLayer(embedded(number), box);
  const located = frame.findings.filter((finding) => finding.close_up);
  const withCloseUps = async (role) => {
    const closeUps = located.map(({ close_up }) => layer(close_up[role], close_up.box_xywh));
    return (await Promise.all([layer(frame.pictures[role]), ...closeUps])).filter(Boolean);
  };
  const wrong = located.map(async (finding) => ({ ...(await layer(finding.close_up.pixels, finding.box_xywh)), finding }));
  const [image, clean, mask, labels, ...findings] = await Promise.all([
    ...["image", "clean"].map(withCloseUps),
    ...["mask", "labels"].map((role) => layer(frame.pictures[role])),
    ...wrong,
  ]);
  return { image, clean, mask, labels, findings };
}

// Where the frame's corner lies on a canvas. It is on a whole pixel, so that at 100% nothing is resampled.
const corner = (canvas, { x, y, scale }) => [
  Math.round(canvas.width / 2 - x * scale),
  Math.round(canvas.height / 2 - y * scale),
];

// Only the part in sight is drawn, since browsers lose precision on a picture enlarged to 100,000 px.
function drawLayer(pen, view, { picture, box }) {
  const origin = corner(pen.canvas, view);
  const [[sx, sw, dx, dw, step], [sy, sh, dy, dh]] = ["width", "height"].map((side, axis) => {
    const step = (view.scale * box[axis + 2]) / picture[side];
    const start = origin[axis] + view.scale * box[axis];
    const first = Math.max(Math.floor(-start / step) - 1, 0);
    const count = Math.min(Math.ceil((pen.canvas[side] - start) / step) + 1, picture[side]) - first;
    return [first, count, start + first * step, count * step, step];
  });
  Object.assign(pen, { imageSmoothingEnabled: step < 1 || picture.width < box[2], imageSmoothingQuality: "medium" });
  if (sw > 0 && sh > 0) pen.drawImage(picture, sx, sy, sw, sh, dx, dy, dw, dh);
}

const sheets = [0, 1].map(() => element("canvas"));

// A thin line round the layer's pixels and a fill through which they can still be seen.
function drawOutlined(pen, view, layer, fillOpacity) {
  const { width, height } = pen.canvas;
  const [shape, outline] = sheets.map((sheet) => Object.assign(sheet, { width, height }).getContext("2d"));
  drawLayer(shape, view, layer);
  for (const [x, y] of [[-1, 0], [1, 0], [0, -1], [0, 1]]) outline.drawImage(shape.canvas, x, y);
  Object.assign(outline, { globalCompositeOperation: "destination-out", globalAlpha: 1 - fillOpacity });
  outline.drawImage(shape.canvas, 0, 0);
  pen.drawImage(outline.canvas, 0, 0);
}

// `shown` says which layers to draw, and the `cleanShare` of the canvas, from the left, that has the scene.
function paint(canvas, view, layers, shown) {
  const pen = canvas.getContext("2d");
  blend(pen, "source-over", BACKDROP);
  if (shown.cleanShare < 1) layers.image.forEach((layer) => drawLayer(pen, view, layer));
  if (shown.cleanShare > 0) {
    pen.save();
    pen.beginPath();
    pen.rect(0, 0, Math.round(shown.cleanShare * canvas.width), canvas.height);
    pen.clip();
    layers.clean.forEach((layer) => drawLayer(pen, view, layer));
    pen.restore();
  }
  if (shown.labels && layers.labels) {
    pen.globalAlpha = 0.5;
    drawLayer(pen, view, layers.labels);
    pen.globalAlpha = 1;
  }
  if (shown.mask && layers.mask) drawOutlined(pen, view, layers.mask, 0.12);
  if (shown.wrong) layers.findings.toReversed().forEach((layer) => drawOutlined(pen, view, layer, 0.3));
  for (const role of [shown.cleanShare > 0 && "clean", shown.cleanShare < 1 && "image"].filter(Boolean)) {
    const text = `${ROLE_NAMES[role]} is not the one that was audited, so this is the page's own copy.`;
    if (layers[role][0]?.verdict) warnIfDifferent(pen, layers[role][0].verdict, text);
  }
}

const probe = element("canvas", { width: 1, height: 1 }).getContext("2d", { willReadFrequently: true });

// The colour of an embedded layer at a pixel of the frame, or null where the layer is clear.
function colourAt({ picture, box }, x, y) {
  probe.clearRect(0, 0, 1, 1);
  probe.drawImage(picture, box[0] - x, box[1] - y);
  const [red, green, blue, alpha] = probe.getImageData(0, 0, 1, 1).data;
  return alpha > 127 ? [red, green, blue] : null;
}
