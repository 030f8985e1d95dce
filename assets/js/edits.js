// The user's last word: rename, merge, split, move, dismiss and undo.

import { all, byId, call, element, offer, onAction } from "./page.js";
import { enqueueEdit } from "./edit_queue.js";
import { on, state } from "./state.js";

const MOST_PINNED = 20;

/** A request about this analysis. */
export function send(path, method, body) {
  const json = body && !(body instanceof Blob);
  const headers = { "Content-Type": json ? "application/json" : "application/octet-stream" };
  return call(`/api/analyses/${state.page.analysis}/${path}`, { method, headers, body: json ? JSON.stringify(body) : body });
}

export function edit(wish) {
  const keys = { ...state.result.shown, selection: [...state.selection] };
  return enqueueEdit(keys, wish, async (request) => (await send("edits", "POST", request)).json());
}

export function press(text, onclick) {
  return Object.assign(element("button", "button small", text), { onclick });
}

/** A menu whose first line is its title. `choices` are [text, what to do]. */
export function menu(title, choices) {
  const select = Object.assign(element("select", "button small"), { ariaLabel: title });
  select.append(new Option(title), ...choices.map(([text]) => new Option(text)));
  select.onchange = () => choices[select.selectedIndex - 1]?.[1]();
  return select;
}

export function nameBox(name, label, rename) {
  const box = Object.assign(element("input", "name-box"), { value: name, ariaLabel: label, title: label, maxLength: 60 });
  box.onchange = () => rename(box.value);
  return box;
}

let offered;

/** Only the edits that make sense for the selection. */
function offerEdits() {
  const { result, selection } = state;
  // Rebuilding for nothing would take the cursor out of the name box.
  const signature = JSON.stringify([result?.shown, [...selection]]);
  if (!result || signature === offered) return;
  offered = signature;
  const items = [...selection];
  const clusters = [...new Set(items.map((item) => result.labels[item]))];
  const whole = clusters.reduce((sum, cluster) => sum + (result.groups[cluster]?.size ?? NaN), 0) === items.length;
  const [cluster] = clusters;
  const { group } = state.page.words;
  const parts = [];
  if (whole && clusters.length === 1) {
    parts.push(nameBox(result.groups[cluster].name, `Rename this ${group}`, (name) => edit({ do: "rename", cluster, name })));
    if (items.length > 1) parts.push(press("Split", () => edit({ do: "split", cluster })));
  }
  if (whole && clusters.length > 1) parts.push(press(`Merge ${clusters.length} ${group}s`, () => edit({ do: "merge" })));
  if (items.length) {
    const others = result.groups.filter((route) => clusters.length > 1 || route.cluster !== cluster);
    const moves = others.map(({ cluster, name }) => [`${cluster}: ${name}`, () => edit({ do: "move", cluster })]);
    parts.push(menu("Move to…", [[`A new ${group}`, () => edit({ do: "new" })], ...moves]));
  }
  if (result.wishes && items.length) {
    const all = (wish) => items.every((item) => (result.wishes[item] ?? 0) === wish);
    if (!all(1) && items.length <= MOST_PINNED) parts.push(press("Pin", () => edit({ do: "pin" })));
    if (!all(-1)) parts.push(press("Ban", () => edit({ do: "ban" })));
    if (!all(0)) parts.push(press("Release", () => edit({ do: "release" })));
  }
  const flags = items.filter((item) => result.flagged.has(item)).length;
  if (flags && !whole) parts.push(press(flags > 1 ? `Dismiss ${flags} flags` : "Dismiss flag", () => edit({ do: "dismiss" })));
  // A rename must not close the menu that the user opened next.
  const openMenu = byId("edit-bar").querySelector("select:focus");
  const newMenu = parts.find((part) => part.matches("select"));
  if (openMenu?.selectedIndex === 0 && openMenu.innerHTML === newMenu?.innerHTML) {
    for (const part of [...byId("edit-bar").children]) if (part !== openMenu) part.remove();
    openMenu.before(...parts.slice(0, parts.indexOf(newMenu)));
    openMenu.after(...parts.slice(parts.indexOf(newMenu) + 1));
  } else byId("edit-bar").replaceChildren(...parts);
}

on("selection", offerEdits);
on("result", () => {
  offerEdits();
  offer("undo", () => state.result.lastEdit);
  all("[data-action=undo]")[0].title = `Undo: ${state.result.lastEdit} (Ctrl+Z)`;
});

onAction({ undo: () => edit({ do: "undo" }) });

// The text box, if any, whose typing is not yet committed. There, Ctrl+Z is the browser's.
let typingIn = null;
document.addEventListener("input", (event) => (typingIn = event.inputType ? event.target : null));
for (const type of ["change", "focusout"]) document.addEventListener(type, () => (typingIn = null));

document.addEventListener("keydown", (event) => {
  const undoing = event.key.toLowerCase() === "z" && (event.ctrlKey || event.metaKey) && !event.shiftKey;
  if (!undoing || !byId("explorer") || event.target === typingIn) return;
  // The browser's own undo would revert the last box that was typed in, wherever the focus is.
  event.preventDefault();
  if (state.result?.lastEdit) edit({ do: "undo" });
});
