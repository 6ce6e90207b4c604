// The page's data and the list of rejected frames. Names only ever enter the page as text.

const byId = (id) => document.getElementById(id);
const { identity, frames } = JSON.parse(byId("data").textContent);
const PICTURE_TYPES = { image: "webp", clean: "webp", mask: "png", labels: "png" };

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Pictures stay as inert text until they are shown, which keeps a large page quick.
function pictureAddress(frame, role) {
  const holder = byId(`picture-${frame.pictures[role]}`);
  return holder && `data:image/${PICTURE_TYPES[role]};base64,${holder.textContent}`;
}

const hasFault = (frame) => frame.findings.some((finding) => finding.level === "fault");
const fullName = (frame) => (frame.dataset ? `${frame.dataset}/${frame.key}` : frame.key);
const shareText = (frame) =>
  frame.invalid_share === null ? "no mask" : `${(100 * frame.invalid_share).toFixed(2)}% invalid`;

// Keys, so a frame is rejected at every level of a sweep. The browser keeps them between visits if it may.
const STORE = `bravo-corruptions-rejected-${identity}`;
const rejected = new Set();
try {
  JSON.parse(localStorage.getItem(STORE) ?? "[]").forEach((key) => rejected.add(key));
} catch {
  // Storage is switched off; the list then lasts until it is saved or the page is closed.
}

function setRejected(keys, reject) {
  keys.forEach((key) => (reject ? rejected.add(key) : rejected.delete(key)));
  try {
    localStorage.setItem(STORE, JSON.stringify([...rejected]));
  } catch {
    // As above.
  }
  document.dispatchEvent(new Event("rejections"));
}

byId("save").onclick = () => {
  const text = [...rejected].sort().map((key) => `${key}\n`).join("");
  const href = URL.createObjectURL(new Blob([text], { type: "text/plain" }));
  element("a", { href, download: "rejected.txt" }).click();
};

byId("load").onclick = () => byId("list-file").click();
byId("list-file").onchange = async ({ target }) => {
  const lines = (await target.files[0].text()).split("\n").map((line) => line.trim());
  // Names of other frames are kept, so that saving again loses none.
  setRejected(lines.filter((line) => line && !line.startsWith("#")), true);
  target.value = "";
};
