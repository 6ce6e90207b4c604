// Distributions of the frames that pass the filters. Frames with a fault are drawn in red.

const PLOT = { left: 36, top: 8, width: 350, height: 150, bins: 30 };

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
  made.append(...children);
  return made;
}

function chart(title, marks) {
  const picture = shape("svg", { viewBox: "0 0 400 182", role: "img", "aria-label": title }, ...marks);
  return element("div", { className: "panel" }, element("h2", {}, title), picture);
}

// The smallest of 1, 2 and 5 times a power of ten that is not below `value`.
function roundedUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 5, 10].find((factor) => power * factor >= value);
}

// `samples` are [value, frame] pairs.
function histogram(title, samples) {
  const { left, top, width, height, bins } = PLOT;
  const largest = samples.reduce((most, [value]) => Math.max(most, value), 0) || 1;
  const step = roundedUp(largest / 6);
  const ticks = Math.ceil(largest / step);
  const count = ticks * Math.round(bins / ticks);
  const all = Array(count).fill(0);
  const faulty = Array(count).fill(0);
  for (const [value, frame] of samples) {
    const bin = Math.min(Math.floor((value / (ticks * step)) * count), count - 1);
    all[bin] += 1;
    faulty[bin] += hasFault(frame);
  }
  const tallest = Math.max(...all);
  const bars = (counts, kind) =>
    counts.map((frames, bin) => {
      const tall = frames && Math.max((height * frames) / tallest, 2);
      const place = { x: left + (width * bin) / count, y: top + height - tall };
      const size = { width: width / count - 1, height: tall };
      return shape("rect", { class: kind, ...place, ...size }, shape("title", {}, `${frames}`));
    });
  const label = (x, y, anchor, value) => shape("text", { x, y, "text-anchor": anchor }, `${+value.toPrecision(4)}`);
  return chart(title, [
    ...bars(all, "mark"),
    ...bars(faulty, "mark fault"),
    shape("path", { class: "axis", d: `M${left} ${top}v${height}h${width}` }),
    label(left - 5, top + 8, "end", tallest),
    ...Array.from({ length: ticks + 1 }, (_, i) => label(left + (width * i) / ticks, top + height + 16, "middle", i * step)),
  ]);
}

function footChart(objects, shown) {
  const outline = { x: 30, y: 6, width: 340, height: 170 };
  const dots = objects.map(([{ class_name, box_xywh: [x, y, width, height] }, frame]) => {
    const cx = outline.x + (outline.width * (x + width / 2)) / frame.size_wh[0];
    const cy = outline.y + (outline.height * (y + height)) / frame.size_wh[1];
    const kind = hasFault(frame) ? "mark fault" : "mark";
    const dot = shape("circle", { class: kind, cx, cy, r: 3 }, shape("title", {}, `${class_name}: ${fullName(frame)}`));
    return Object.assign(dot, { onclick: () => openViewer(shown, shown.indexOf(frame)) });
  });
  return chart("Where objects stand in the frame", [shape("rect", { class: "axis", ...outline }), ...dots.reverse()]);
}

function drawCharts(shown) {
  const shares = shown.filter((frame) => frame.invalid_share !== null).map((frame) => [100 * frame.invalid_share, frame]);
  const objects = shown.flatMap((frame) => frame.objects.map((object) => [object, frame]));
  const heights = objects.map(([object, frame]) => [object.box_xywh[3], frame]);
  byId("charts").replaceChildren(
    ...(shares.length ? [histogram("Frames by invalid share (%)", shares)] : []),
    ...(objects.length ? [histogram("Objects by height (px)", heights), footChart(objects, shown)] : []),
  );
}
