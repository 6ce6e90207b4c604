// Whether a file still holds the picture that was audited. Another seed's dataset has the same file names.
//
// A page may draw a local file but not read it, so the script never learns the answer. The canvas compares the
// file with the page's own copy by blending, and the `verdict` is one pixel: white if they differ, else black.
// Blending with that pixel then chooses what is seen.

const COMPARED_CELL_PX = 8; // Of the page's copy. The mean of such a cell survives its compression.
const TOLERANCE = "rgb(22 22 22)"; // Compression moved no cell of 30 real pictures by more than 13.
const NOTICE_PX = 26;

const newPen = (width, height) => element("canvas", { width, height }).getContext("2d");

// `source` is a colour, or a picture that is stretched over the whole canvas.
function blend(pen, operation, source) {
  const { width, height } = pen.canvas;
  pen.globalCompositeOperation = operation;
  if (typeof source === "string") Object.assign(pen, { fillStyle: source }).fillRect(0, 0, width, height);
  else pen.drawImage(source, 0, 0, width, height);
  pen.globalCompositeOperation = "source-over";
  return pen;
}

const stretched = (source, width, height) => blend(newPen(width, height), "source-over", source);

// Halving is the one way of reducing a picture in which all browsers take the mean.
function cellMeans(picture, width, height) {
  let factor = 2 ** Math.max(Math.floor(Math.log2(picture.width / width)), 0);
  let pen = stretched(picture, width * factor, height * factor);
  for (factor /= 2; factor >= 1; factor /= 2) pen = stretched(pen.canvas, width * factor, height * factor);
  return pen;
}

// Whatever is not black becomes as bright as can be.
function saturate(pen) {
  for (let doubling = 0; doubling < 8; doubling++) blend(pen, "lighter", pen.canvas);
}

function verdictOn(file, copy) {
  const [width, height] = [copy.width, copy.height].map((side) => Math.ceil(side / COMPARED_CELL_PX));
  const pen = blend(cellMeans(file, width, height), "difference", cellMeans(copy, width, height).canvas);
  blend(blend(pen, "lighten", TOLERANCE), "difference", TOLERANCE);
  saturate(pen);
  saturate(blend(pen, "saturation", "grey"));
  pen.globalCompositeOperation = "lighten"; // Folding brings the brightest cell to the corner.
  for (let reach = 1; reach < Math.max(width, height); reach *= 2) {
    pen.drawImage(pen.canvas, -reach, 0);
    pen.drawImage(pen.canvas, 0, -reach);
  }
  const verdict = newPen(1, 1);
  verdict.drawImage(pen.canvas, 0, 0);
  return verdict.canvas;
}

// Where they differ, put `other` in the place of what the pen has drawn. It is as wide, and goes at the foot.
function replaceIfDifferent(pen, other, verdict) {
  const { width, height } = other.canvas;
  const same = blend(stretched(verdict, 1, 1), "difference", "white").canvas;
  pen.save();
  pen.globalCompositeOperation = "darken";
  pen.drawImage(same, 0, pen.canvas.height - height, width, height);
  pen.globalCompositeOperation = "lighten";
  pen.drawImage(blend(other, "darken", verdict).canvas, 0, pen.canvas.height - height);
  pen.restore();
}

// The layer of a frame's or scene's `file`, which shows the page's own layers instead if they differ from it.
// The comparison waits until the layer is first drawn, which a scene's often never is.
function checkedLayer(file, ownLayers, size) {
  let checked;
  const check = () => (checked ??= pictureAndVerdict(file, ownLayers, size));
  return {
    box: [0, 0, ...size],
    isFile: true,
    get picture() {
      return check().picture;
    },
    get verdict() {
      return check().verdict;
    },
  };
}

function pictureAndVerdict(file, ownLayers, size) {
  const { width, height } = file;
  const verdict = verdictOn(file, ownLayers[0].picture);
  const [pen, own] = [stretched(file, width, height), newPen(width, height)];
  own.save();
  own.scale(width / size[0], height / size[1]);
  for (const { picture, box } of ownLayers) own.drawImage(picture, ...box);
  own.restore();
  replaceIfDifferent(pen, own, verdict);
  return { picture: pen.canvas, verdict };
}

function warnIfDifferent(pen, verdict, text) {
  const notice = stretched("#e8b64c", pen.canvas.width, Math.round(NOTICE_PX * devicePixelRatio));
  const { width, height } = notice.canvas;
  Object.assign(notice, { fillStyle: "black", font: `${height / 2}px system-ui, sans-serif`, textBaseline: "middle" });
  notice.fillText(text, height / 3, height / 2, width - height);
  replaceIfDifferent(pen, notice, verdict);
}
