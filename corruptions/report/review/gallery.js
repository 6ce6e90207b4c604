// The filters and the cards. Cards are added a batch at a time, as the end of the gallery comes into view.

const BATCH = 48;
const FAULTS = "any fault";
const NOTHING = "no finding";

// For each filter, the values that a frame answers to.
const FILTERS = {
  dataset: (frame) => [frame.dataset].filter(Boolean),
  subset: (frame) => [frame.subset],
  class: (frame) => frame.objects.map((object) => object.class_name),
  finding: (frame) => [
    ...frame.findings.map((finding) => finding.check),
    ...(hasFault(frame) ? [FAULTS] : []),
    ...(frame.findings.length ? [] : [NOTHING]),
  ],
};

let shown = [];

function fillFilter(id) {
  const counts = new Map();
  for (const frame of frames) {
    for (const value of new Set(FILTERS[id](frame))) counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  const options = [...counts.keys()].sort().map((value) => new Option(`${value} (${counts.get(value)})`, value));
  byId(id).append(new Option("all", ""), ...options);
  byId(id).parentElement.hidden = !options.length;
  byId(id).onchange = applyFilters;
}

function card(frame, index) {
  const layers = ["image", "mask"].filter((role) => role in frame.pictures);
  const pictures = layers.map((role) =>
    element("img", { src: pictureAddress(frame, role), className: role, alt: "", decoding: "async" }),
  );
  const checks = new Map(frame.findings.map(({ check, level }) => [check, level]).reverse());
  const badges = [...checks].reverse().map(([check, level]) => element("b", { className: level }, `${check} `));
  return element(
    "button",
    { className: rejected.has(frame.key) ? "card rejected" : "card", onclick: () => openViewer(shown, index) },
    element("span", { className: "thumbnail" }, ...pictures),
    element("span", { className: "name", title: fullName(frame) }, element("bdi", {}, fullName(frame))),
    element("span", { className: "quiet" }, ...badges, shareText(frame)),
  );
}

const galleryEnd = new IntersectionObserver(
  (entries) => entries.some((entry) => entry.isIntersecting) && addCards(),
  { rootMargin: "800px" },
);

function addCards() {
  const start = byId("gallery").childElementCount;
  byId("gallery").append(...shown.slice(start, start + BATCH).map((frame, i) => card(frame, start + i)));
  galleryEnd.disconnect();
  if (start + BATCH < shown.length) galleryEnd.observe(byId("gallery-end"));
}

function applyFilters() {
  const chosen = Object.keys(FILTERS).filter((id) => byId(id).value);
  shown = frames.filter(
    (frame) =>
      chosen.every((id) => FILTERS[id](frame).includes(byId(id).value)) &&
      (!byId("only-rejected").checked || rejected.has(frame.key)),
  );
  byId("count").textContent = `${shown.length} of ${frames.length} frames, worst first`;
  byId("gallery").replaceChildren();
  addCards();
  drawCharts(shown);
  showRejections();
}

const allShownRejected = () => shown.length > 0 && shown.every((frame) => rejected.has(frame.key));

function showRejections() {
  [...byId("gallery").children].forEach((made, i) => made.classList.toggle("rejected", rejected.has(shown[i].key)));
  byId("save").textContent = `Save list (${rejected.size})`;
  byId("reject-shown").textContent = allShownRejected() ? "Keep all shown" : "Reject all shown";
  // Unfiltered, one slip of the mouse would wipe out a whole review.
  byId("reject-shown").disabled = !shown.length || shown.length === frames.length;
}

Object.keys(FILTERS).forEach(fillFilter);
byId("only-rejected").onchange = applyFilters;
byId("gallery-masks").onchange = ({ target }) => byId("gallery").classList.toggle("plain", !target.checked);
byId("reject-shown").onclick = () => setRejected(shown.map((frame) => frame.key), !allShownRejected());
document.addEventListener("rejections", showRejections);
applyFilters();
