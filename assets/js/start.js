// The start page: streams files to the server, and deletes analyses.

import { byId, call, chooseFiles, onAction, setProps, toast } from "./page.js";

let sending = null;

export function boot() {
  const zone = byId("drop");
  document.ondragover = (event) => {
    event.preventDefault();
    zone.classList.add("over");
  };
  document.ondragleave = () => zone.classList.remove("over");
  document.ondrop = async (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    const { items, files } = event.dataTransfer;
    const entries = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    const loose = [...files].map((file) => [file.name, file]);
    upload(entries.length ? (await Promise.all(entries.map(walk))).flat() : loose);
  };
  zone.dataset.ready = true;
}

/** [path, file] for everything under a dropped entry. */
async function walk(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((r) => entry.file(r))]];
  const reader = entry.createReader();
  const found = [];
  for (let batch; (batch = await new Promise((r) => reader.readEntries(r))).length; ) {
    found.push(...(await Promise.all(batch.map(walk))).flat());
  }
  return found;
}

async function upload(files) {
  if (sending) return;
  if (!files.length) return void (byId("upload-error").textContent = "That holds no files.");
  const total = files.reduce((sum, [, file]) => sum + file.size, 0);
  // A lone folder names the analysis, and paths are given from inside it.
  const top = files[0][0].split("/")[0];
  const inFolder = files.every(([path]) => path.startsWith(`${top}/`));
  const name = inFolder || files.length === 1 ? top : `${top} and ${files.length - 1} more`;
  sending = new AbortController();
  report(0, total, "");
  let base;
  try {
    const { id, chunkBytes } = await (await call(`/api/analyses?${new URLSearchParams({ bytes: total, files: files.length, name })}`, { method: "POST" })).json();
    base = `/api/analyses/${id}`;
    let sent = 0;
    for (const [path, file] of files) {
      const inside = encodeURIComponent(inFolder ? path.slice(top.length + 1) : path);
      for (let offset = 0; offset === 0 || offset < file.size; offset += chunkBytes) {
        const chunk = new File([file.slice(offset, offset + chunkBytes)], file.name);
        await send(`${base}/files?name=${inside}&offset=${offset}`, chunk, (bytes) => report(sent + offset + bytes, total, ""));
      }
      sent += file.size;
    }
    await open(`${base}/finish?name=${encodeURIComponent(name)}`);
  } catch (error) {
    report(null, total, sending.signal.aborted ? "" : error.message);
    if (base) fetch(base, { method: "DELETE" }).catch(() => {});
  }
  sending = null;
}

// fetch cannot report an upload's progress.
function send(url, file, progress) {
  return new Promise((resolve, reject) => {
    sending.signal.throwIfAborted();
    const request = new XMLHttpRequest();
    request.open("PUT", url);
    request.setRequestHeader("Content-Type", "application/octet-stream");
    request.upload.onprogress = (event) => progress(event.loaded);
    request.onloadend = () => {
      if (request.status === 200) return resolve();
      reject(new Error(request.responseText || `${file.name}: the upload was cut off. Try again.`));
    };
    sending.signal.onabort = () => request.abort();
    request.send(file);
  });
}

function report(sent, total, problem) {
  const row = byId("upload-progress");
  const megabytes = (bytes) => (bytes / 1e6).toFixed(1);
  row.hidden = sent === null;
  byId("upload-choices").hidden = sent !== null;
  byId("upload-error").textContent = problem;
  row.querySelector("progress").value = sent / (total || 1);
  row.querySelector("span").textContent = `${megabytes(sent)} of ${megabytes(total)} MB`;
}

async function open(url) {
  const { url: pathname } = await (await call(url, { method: "POST" })).json();
  document.ondrop = document.ondragover = (event) => event.preventDefault();
  setProps("address", { pathname });
}

onAction({
  choose: (kind) =>
    chooseFiles({ multiple: true, webkitdirectory: kind === "folder" }, (files) =>
      upload(files.map((file) => [file.webkitRelativePath || file.name, file])),
    ),
  abort: () => sending?.abort(),
  async sample(kind, button) {
    button.disabled = true;
    await open(`/api/samples/${kind}`).catch((error) => toast(error.message));
    button.disabled = false;
  },
  async delete(id, button) {
    if (!confirm(`${button.title}, with its uploaded data?`)) return;
    await call(`/api/analyses/${id}`, { method: "DELETE" });
    button.closest("li").remove();
  },
});
