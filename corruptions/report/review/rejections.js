// The list of rejections, as the browser keeps it.
//
// Each name is an item of its own, so two tabs never overwrite each other, and a name that is taken off the
// list stays stored, so it can be put back. An item belongs to every page that shares one of its `marks`.

const ITEM = "bravo-corruptions-review-2/";
const UNDO_ITEM = `bravo-corruptions-undo-2/${data.marks[0]}`;
const FIRST_RELEASE_ITEM = "bravo-corruptions-rejected-"; // 0.1.0 kept one array for each exact set of images.
const MOST_STEPS = 200;

const review = {
  entries: new Map(), // By name: { name, on, time, item }.
  rejected: new Set(), // The keys that the list picks.
  steps: [], // For undoing: { what, on, off }.
  unstored: new Map(), // The entries that the browser would not keep.
  saved: true, // Whether the list is as it was last saved to a file.
};

// Storage may be switched off or full, and then every access throws.
function attempt(action, otherwise) {
  try {
    return action() ?? otherwise;
  } catch {
    return otherwise;
  }
}

const storedItems = (prefix) =>
  attempt(() => Object.keys(localStorage), [])
    .filter((item) => item.startsWith(prefix))
    .map((item) => [item, attempt(() => JSON.parse(localStorage.getItem(item)), [])]);

const nameOf = (item) => item.slice(item.indexOf("/", ITEM.length) + 1);

function readEntries() {
  const stored = storedItems(ITEM)
    .filter(([, { marks }]) => marks?.some((mark) => data.marks.includes(mark)))
    .map(([item, { on, time }]) => ({ name: nameOf(item), on, time, item }));
  const all = [...stored, ...review.unstored.values()].sort((a, b) => a.time - b.time);
  review.entries = new Map(all.map((entry) => [entry.name, entry]));
  review.rejected = new Set(listed().flatMap((name) => [...(picks.get(name) ?? [])]));
}

const listed = () => [...review.entries.values()].filter((entry) => entry.on).map((entry) => entry.name);
const isListed = (name) => Boolean(review.entries.get(name)?.on);

function refreshReview() {
  readEntries();
  document.dispatchEvent(new Event("rejections"));
}

function store(names, on) {
  for (const name of names) {
    const { item = `${ITEM}${data.marks[0]}/${name}`, time: before = 0 } = review.entries.get(name) ?? {};
    const time = Math.max(Date.now(), before + 1);
    try {
      const marks = new Set([...data.marks, ...(JSON.parse(localStorage.getItem(item))?.marks ?? [])]);
      localStorage.setItem(item, JSON.stringify({ on, time, marks: [...marks] }));
      review.unstored.delete(name);
    } catch {
      review.unstored.set(name, { name, on, time, item });
    }
  }
}

function applyStep(on, off) {
  store(on, true);
  store(off, false);
  review.saved = false;
  byId("undone").textContent = "";
  attempt(() => sessionStorage.setItem(UNDO_ITEM, JSON.stringify(review.steps)));
  refreshReview();
}

// Put names on the list and take others off it, as one step. `what` ends the words "Undo ...".
function changeList(what, wantedOn, wantedOff = []) {
  readEntries();
  const [on, off] = [[...new Set(wantedOn)].filter((name) => !isListed(name)), wantedOff.filter(isListed)];
  if (!on.length && !off.length) return;
  review.steps = [...review.steps.slice(1 - MOST_STEPS), { what, on, off }];
  applyStep(on, off);
}

function undo() {
  const step = review.steps.pop();
  if (!step) return;
  applyStep(step.off, step.on);
  // The step may concern a frame that is out of sight.
  for (const id of ["pixel", "list-message", "undone"]) Object.assign(byId(id), { textContent: `Undid ${step.what}.`, className: "quiet" });
}

function setRejected(chosen, reject) {
  readEntries();
  const keys = new Set(chosen.map((frame) => frame.key).filter((key) => review.rejected.has(key) !== reject));
  const what = keys.size === 1 ? [...keys][0] : counted(keys.size, "frame");
  if (reject) return changeList(`rejecting ${what}`, keys);
  // A scene on the list gives way to those of its frames that stay rejected.
  const off = listed().filter((name) => [...(picks.get(name) ?? [])].some((key) => keys.has(key)));
  const others = off.flatMap((name) => [...picks.get(name)]).filter((key) => !keys.has(key));
  changeList(`keeping ${what}`, others, off);
}

// The names that 0.1.0's pages stored and this list has never had: of these very images, or of others.
function firstReleaseNames(own) {
  return storedItems(FIRST_RELEASE_ITEM)
    .filter(([item]) => (item === FIRST_RELEASE_ITEM + data.first_release_identity) === own)
    .flatMap(([, lines]) => namesIn(lines))
    .filter((name) => !review.entries.has(name) && (picks.has(name) || (own && name.includes("/"))));
}

// Those, and what later pages of other images rejected. It may be this dataset, if it has lost its manifest.
function offeredNames() {
  const later = storedItems(ITEM).filter(([, { on }]) => on).map(([item]) => nameOf(item));
  const unknown = later.filter((name) => picks.has(name) && !review.entries.has(name));
  return new Set([...firstReleaseNames(false), ...unknown]);
}

review.steps = attempt(() => JSON.parse(sessionStorage.getItem(UNDO_ITEM)), []);
readEntries();
store(firstReleaseNames(true), true);
readEntries();

let awaitedRefresh; // Another tab's step arrives as one event for each name.
addEventListener("storage", () => {
  clearTimeout(awaitedRefresh);
  awaitedRefresh = setTimeout(refreshReview, 20);
});
addEventListener("pageshow", ({ persisted }) => persisted && refreshReview());
addEventListener("beforeunload", (event) => review.unstored.size && !review.saved && event.preventDefault());
