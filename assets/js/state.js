// What the explorer's views share: the settings asked for, the result on screen, the selection.

export const state = {};

const events = new EventTarget();

/** Events: "settings", "result", "used" (the controls may follow the result) and "selection". */
export const on = (name, listener) => events.addEventListener(name, () => listener());
export const announce = (name) => events.dispatchEvent(new Event(name));

export function reset(page) {
  const blank = { tracks: null, names: [], result: null, map: null, overlay: null, picture: null, streets: null };
  Object.assign(state, blank, { page, settings: page.settings, selection: new Set() });
}

/** Change some settings. An eps that the change would make meaningless goes back to automatic. */
export function adjust(changes) {
  const settings = { ...state.settings, ...changes };
  if (!("eps" in changes) && ["k", ...state.page.tables.space].some((name) => name in changes)) settings.eps = null;
  if (JSON.stringify(settings) === JSON.stringify(state.settings)) return;
  state.settings = settings;
  announce("settings");
}

/** With `adding`, a lone track that is already selected leaves the selection instead. */
export function select(items, adding = false) {
  const removing = adding && items.length === 1 && state.selection.has(items[0]);
  state.selection = new Set(adding ? [...state.selection, ...items] : items);
  if (removing) state.selection.delete(items[0]);
  announce("selection");
}

export const membersOf = (cluster) =>
  state.result.listed.filter((item) => state.result.labels[item] === cluster);
