// The list of rejections in sight: to read, edit, load and save.

const savedNames = () => listed().filter(isTaken).sort();

function listRow({ name, on }) {
  const picked = picks.get(name);
  const open = () => {
    byId("list").close();
    openViewer(frames.filter((frame) => picked.has(frame.key)), 0);
  };
  const toggle = () => {
    const place = [...byId("list").querySelectorAll(".toggle")].indexOf(button);
    on ? changeList(`removing ${name}`, [], [name]) : changeList(`restoring ${name}`, [name]);
    byId("list").querySelectorAll(".toggle")[place]?.focus();
  };
  const button = element("button", { className: "toggle", onclick: toggle }, on ? "Remove" : "Restore");
  let remark = `names no frame of this dataset, so ${isTaken(name) ? "generate --exclude may refuse it" : "it is not saved"}`;
  if (picked) remark = picked.has(name) ? "" : `a scene: ${counted(picked.size, "frame")}`;
  return element(
    "li",
    {},
    picked ? element("button", { className: "name link", onclick: open }, name) : element("span", { className: "name" }, name),
    element("span", { className: "quiet" }, remark),
    button,
  );
}

function showList() {
  const step = review.steps.at(-1);
  for (const button of document.querySelectorAll(".undo")) {
    Object.assign(button, { disabled: !step, title: step ? `Undo ${step.what}` : "", onclick: undo });
  }
  for (const warning of document.querySelectorAll(".unstored")) warning.hidden = !review.unstored.size;
  byId("open-list").textContent = `Rejected (${review.rejected.size})`;
  const offered = offeredNames();
  byId("hint").hidden = !offered.size || review.entries.size > 0;
  if (!byId("list").open) return;
  const newestFirst = [...review.entries.values()].sort((a, b) => b.time - a.time);
  const removed = newestFirst.filter((entry) => !entry.on);
  byId("listed").replaceChildren(...newestFirst.filter((entry) => entry.on).map(listRow));
  byId("removed").replaceChildren(...removed.map(listRow));
  byId("removed-count").textContent = `Taken off the list (${removed.length})`;
  byId("removed").parentElement.hidden = !removed.length;
  byId("list-count").textContent = `${counted(review.rejected.size, "frame")} rejected`;
  byId("offer").hidden = !offered.size;
  byId("take-offer").textContent = `Add ${counted(offered.size, "name")}`;
  byId("take-offer").onclick = () => changeList("adding an earlier page's list", offered);
}

// Whether the list could be added.
async function addList(origin, text) {
  try {
    const names = readList(await text);
    const added = names.filter((name) => !isListed(name)).length;
    changeList(`adding ${origin}`, names);
    Object.assign(byId("list-message"), { className: "", textContent: `Added ${counted(added, "name")} from ${origin}.` });
    return true;
  } catch (error) {
    const textContent = `Nothing was added from ${origin}. ${error.message}`;
    Object.assign(byId("list-message"), { className: "fault", textContent });
    return false;
  }
}

function saveList() {
  refreshReview();
  const text = savedNames().map((name) => `${name}\n`).join("");
  const href = URL.createObjectURL(new Blob([text], { type: "text/plain" }));
  element("a", { href, download: "rejected.txt" }).click();
  review.saved = true;
}

byId("open-list").onclick = byId("see-offer").onclick = () => {
  byId("list-message").textContent = "";
  byId("list").showModal();
  showList();
};
byId("close-list").onclick = () => byId("list").close();
byId("save").onclick = byId("save-here").onclick = saveList;
byId("load").onclick = () => byId("list-file").click();
byId("list-file").onchange = async ({ target }) => {
  for (const file of target.files) await addList(file.name, listText(file));
  target.value = "";
};
byId("add").onclick = async () => {
  if (await addList("the box", byId("typed").value)) byId("typed").value = "";
};
document.addEventListener("keydown", (event) => {
  const undoing = (event.ctrlKey || event.metaKey) && !event.shiftKey && event.key.toLowerCase() === "z";
  if (!undoing || event.target === byId("typed")) return;
  event.preventDefault();
  undo();
});
document.addEventListener("rejections", showList);
showList();
