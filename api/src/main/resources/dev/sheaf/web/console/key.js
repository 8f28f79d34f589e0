// The key, where the cluster has keys. It lives in this tab's session storage, and never in a URL.

const STORED = "sheaf.key";
const dialog = document.getElementById("key-dialog");
const form = dialog.querySelector("form");
const complaint = dialog.querySelector("[role=alert]");
const forget = document.getElementById("forget-key");
let waiting = [];
let afterOffer = null;

export const currentKey = () => sessionStorage.getItem(STORED);

/** Resolves once a key has been entered. All who ask meanwhile share one dialog. */
export function askForKey() {
  if (!dialog.open) {
    afterOffer = null;
    complaint.textContent = currentKey() ? "This instance does not know that key." : "";
    dialog.showModal();
  }
  return new Promise((resolve) => waiting.push(resolve));
}

/** For a key that may not do something. Escape keeps that key, and then `retry` is not called. */
export function offerAnotherKey(retry) {
  afterOffer = retry;
  complaint.textContent = "";
  dialog.showModal();
}

form.onsubmit = (event) => {
  event.preventDefault();
  const key = form.elements.key.value.trim().replace(/^Bearer\s+/i, "");
  if (!/^[!-~]+$/.test(key)) {
    complaint.textContent = "A key is one word of ASCII. Check what was pasted.";
    return;
  }
  sessionStorage.setItem(STORED, key);
  forget.hidden = false;
  form.reset();
  waiting.forEach((resolve) => resolve());
  waiting = [];
  dialog.close();
  afterOffer?.();
  afterOffer = null;
};

// Nothing can be shown without a key, so Escape does not end the question.
dialog.onclose = () => {
  if (waiting.length > 0) dialog.showModal();
};

forget.hidden = !currentKey();
forget.onclick = () => {
  sessionStorage.removeItem(STORED);
  location.reload();
};
