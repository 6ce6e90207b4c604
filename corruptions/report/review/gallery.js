// The filters, the order and the cards. Cards are added a batch at a time, as the gallery's end comes into view.

const BATCH = 48;

// For each filter, the values that a frame answers to.
const FILTERS = {
  dataset: (frame) => [frame.dataset].filter(Boolean),
  subset: (frame) => [frame.subset],
  class: (frame) => frame.classes,
  finding: (frame) => [
    ...frame.findings.map((finding) => finding.check),
    ...(hasFault(frame) ? ["any fault"] : []),
    ...(frame.findings.length ? [] : ["no finding"]),
  ],
  verdict: (frame) => [review.rejected.has(frame.key) ? "rejected" : "kept"],
};

const naturally = new Intl.Collator("en", { numeric: true }).compare;
const rising = (measure) => (a, b) => (measure(a) ?? Infinity) - (measure(b) ?? Infinity) || 0;
// Frames arrive with the worst first, and sorting keeps that order among equals.
const ORDERS = {
  "": () => 0,
  "largest-share": rising((frame) => frame.invalid_share && -frame.invalid_share),
  "smallest-share": rising((frame) => frame.invalid_share),
  "smallest-object": rising((frame) => Math.min(...frame.objects.map((object) => object.box_xywh[3]))),
  name: (a, b) => naturally(a.key, b.key) || naturally(a.dataset, b.dataset),
};
const CONTROLS = [...Object.keys(FILTERS), "order"];

let shown = [];

function fillFilter(id) {
  const values = id === "verdict" ? ["kept", "rejected"] : [...new Set(frames.flatMap(FILTERS[id]))].sort(naturally);
  byId(id).append(new Option("all", ""), ...values.map((value) => new Option(value, value)));
  byId(id).parentElement.hidden = !values.length;
}

function passing(ids) {
  const chosen = ids.map((id) => [FILTERS[id], byId(id).value]).filter(([, value]) => value);
  return frames.filter((frame) => chosen.every(([valuesOf, value]) => valuesOf(frame).includes(value)));
}

// Each option says how many frames choosing it would show.
function countOptions(id) {
  const counts = new Map();
  const candidates = passing(Object.keys(FILTERS).filter((other) => other !== id));
  for (const frame of candidates) {
    for (const value of new Set(FILTERS[id](frame))) counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  for (const option of [...byId(id).options].slice(1)) option.text = `${option.value} (${counts.get(option.value) ?? 0})`;
}

const whenNear = (action) =>
  new IntersectionObserver((entries) => entries.forEach((entry) => entry.isIntersecting && action(entry.target)), {
    rootMargin: "800px",
  });

const galleryEnd = whenNear(() => addCards(byId("gallery").childElementCount + BATCH));
const bareCards = whenNear((made) => {
  const layers = ["image", "overlay"].filter((role) => role in made.frame.pictures);
  const picture = (role) => element("img", { src: embedded(made.frame.pictures[role]), className: role, alt: "" });
  made.firstChild.replaceChildren(...layers.map(picture));
  bareCards.unobserve(made);
});

function card(frame) {
  const checks = new Map(frame.findings.map(({ check, level }) => [check, level]).reverse());
  const badges = [...checks].reverse().map(([check, level]) => element("b", { className: level }, `${check} `));
  const level = frame.dataset ? [element("b", { className: "level" }, frame.dataset)] : [];
  const made = element(
    "button",
    { className: "card", frame, onclick: () => openViewer(shown, shown.indexOf(frame)) },
    element("span", { className: "thumbnail" }),
    element("span", { className: "name", title: fullName(frame) }, element("bdi", {}, frame.key)),
    element("span", { className: "quiet" }, ...level, ...badges, shareText(frame)),
  );
  bareCards.observe(made);
  return markCard(made);
}

function markCard(made) {
  made.classList.toggle("rejected", review.rejected.has(made.frame.key));
  return made;
}

// Until there are so many.
function addCards(count) {
  byId("gallery").append(...shown.slice(byId("gallery").childElementCount, count).map(card));
  galleryEnd.disconnect();
  if (byId("gallery").childElementCount < shown.length) galleryEnd.observe(byId("gallery-end"));
}

// A frame that the filters no longer show gives way to the one in its place.
function focusCard(frame, place = viewer.index) {
  const index = shown.includes(frame) ? shown.indexOf(frame) : Math.min(place, shown.length - 1);
  addCards(index + 1);
  (byId("gallery").children[index] ?? byId("clear-filters")).focus();
}

function showGallery(cards = BATCH) {
  const before = shown;
  shown = passing(Object.keys(FILTERS)).sort(ORDERS[byId("order").value]);
  Object.keys(FILTERS).forEach(countOptions);
  const rejected = shown.filter((frame) => review.rejected.has(frame.key)).length;
  byId("count").textContent = `${shown.length} of ${counted(frames.length, "frame")}, ${rejected} of them rejected`;
  byId("reject-shown").disabled = rejected === shown.length;
  byId("keep-shown").disabled = !rejected;
  byId("nothing").hidden = shown.length > 0;
  if (shown.length === before.length && shown.every((frame, i) => frame === before[i])) {
    return [...byId("gallery").children].forEach(markCard);
  }
  const focused = document.activeElement.frame;
  bareCards.disconnect();
  byId("gallery").replaceChildren();
  addCards(cards);
  drawCharts(shown);
  if (focused) focusCard(focused, before.indexOf(focused));
}

// Show the frames that the controls now choose, from the first.
function changeControls(values) {
  for (const [id, value] of Object.entries(values)) byId(id).value = value;
  history.replaceState(null, "", addressWith(values));
  showGallery();
  const hiddenPx = document.querySelector("nav").offsetHeight - byId("above-gallery").getBoundingClientRect().top;
  if (hiddenPx > 0) scrollBy(0, -hiddenPx);
}

function followAddress() {
  const values = addressed();
  for (const id of CONTROLS) {
    byId(id).value = [...byId(id).options].some(({ value }) => value === values.get(id)) ? values.get(id) : "";
  }
  showGallery();
  const frame = frames.find((own) => fullName(own) === values.get("frame"));
  if (frame) return shown.includes(frame) ? openViewer(shown, shown.indexOf(frame)) : openViewer([frame], 0);
  byId("viewer").close();
  if (viewedFrame()) focusCard(viewedFrame());
}

// One file of each kind stands for all. The viewer says so of any other.
async function checkFiles() {
  const gone = [];
  for (const role of Object.keys(ROLE_NAMES)) {
    const frame = frames.findLast((own) => role in own.files);
    if (frame && !(await loadedFromAny(frame.files[role]))) gone.push(goneText(frame, role));
  }
  byId("gone").firstElementChild.textContent = gone.join(" ");
  byId("gone").hidden = !gone.length;
}

Object.keys(FILTERS).forEach(fillFilter);
for (const id of CONTROLS) byId(id).onchange = () => changeControls({ [id]: byId(id).value });
byId("clear-filters").onclick = () => {
  changeControls(Object.fromEntries(Object.keys(FILTERS).map((id) => [id, ""])));
  byId("gallery").firstElementChild?.focus({ preventScroll: true });
};
byId("open-filters").onclick = ({ target }) => (target.ariaExpanded = byId("filters").classList.toggle("open"));
byId("gallery-masks").onchange = ({ target }) => byId("gallery").classList.toggle("plain", !target.checked);
byId("reject-shown").onclick = () => setRejected(shown, true);
byId("keep-shown").onclick = () => setRejected(shown, false);
byId("gallery").onkeydown = ({ key, target, repeat, ctrlKey, metaKey, altKey }) => {
  if (key.toLowerCase() !== "r" || repeat || ctrlKey || metaKey || altKey) return;
  setRejected([target.frame], !review.rejected.has(target.frame.key));
};
document.addEventListener("rejections", () => showGallery(Math.max(byId("gallery").childElementCount, BATCH)));
history.scrollRestoration = "manual"; // Closing the viewer scrolls to the last frame seen instead.
addEventListener("popstate", followAddress);
followAddress();
checkFiles();
