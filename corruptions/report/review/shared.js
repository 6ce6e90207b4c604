// The page's data and pictures. Names only ever enter the page as text.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { frames } = data;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Pictures stay as inert text until they are shown, which keeps a large page quick.
const embedded = (number) => byId(`picture-${number}`)?.textContent;

// The picture at an address, or null if there is none or it cannot be read.
function loaded(address) {
  return new Promise((done) => {
    if (!address) return done(null);
    const picture = element("img", { onload: () => done(picture), onerror: () => done(null), src: address });
  });
}

// The picture at the first of these addresses that has one.
async function loadedFromAny(addresses) {
  for (const address of addresses) {
    const picture = await loaded(address);
    if (picture) return picture;
  }
  return null;
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const hasFault = (frame) => frame.findings.some((finding) => finding.level === "fault");
const fullName = (frame) => (frame.dataset ? `${frame.dataset}/${frame.key}` : frame.key);
const shareText = (frame) =>
  frame.invalid_share === null ? "no mask" : `${(100 * frame.invalid_share).toFixed(2)}% invalid`;
const swatch = (colour) => element("i", { className: "swatch", style: `background:${colour}` });

// The address holds the filters and the open frame, so that Back and Reload show what they should.
const addressed = () => new URLSearchParams(location.hash.slice(1));

function addressWith(changes) {
  const values = addressed();
  for (const [name, value] of Object.entries(changes)) value ? values.set(name, value) : values.delete(name);
  return `#${values}`;
}
