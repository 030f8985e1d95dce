// Keeps the controls and the settings in step, in both directions. `app/ui/controls.py` lists them.

import { byId, mark, onAction, setProps, toast } from "./page.js";
import { addSlider, moveSlider } from "./sliders.js";
import { adjust, state } from "./state.js";

const CHART_NEEDS = { "silhouette-k": "k", "silhouette-eps": "eps", "k-distance": "eps" };

// What each control holds as far as this module knows. Any other value is the user's doing.
let held = {};
let extras = {};

const specs = () => Object.entries(state.page.tables.controls);

/** A setting's value, as its control holds it. */
function asHeld({ kind }, value) {
  if (kind === "switch") return value ? ["on"] : [];
  return kind === "several" ? (value ?? []) : kind === "choice" ? value : String(value ?? "");
}

export function bootControls() {
  [held, extras] = [{ classes: [], period: [0, 1] }, {}];
  for (const [name, spec] of specs()) {
    held[name] = asHeld(spec, state.settings[name]);
    if (spec.slider) addSlider(name, spec);
  }
  showWhatApplies();
}

/** Whether the user, and not `write`, gave a control this value. */
export function isNew(id, value) {
  if (!state.page || value == null || String(value) === String(held[id])) return false;
  held[id] = value;
  toast(null);
  return true;
}

export function changed(value, name) {
  const spec = state.page?.tables.controls[name];
  if (!spec || !isNew(name, value)) return;
  if (spec.kind === "choice") return adjust({ [name]: value });
  if (spec.kind === "switch") return adjust({ [name]: value.length > 0 });
  if (spec.kind === "text") return adjust({ [name]: value.trim() || spec.usual });
  if (spec.kind === "several") return value.length || spec.usual?.length === 0 ? adjust({ [name]: value }) : refuse(`Keep at least one of the ${name}.`);
  if (value.trim() === "") return adjust({ [name]: spec.usual });
  const [[least, most], number] = [spec.span, Number(value.replace(",", "."))];
  if ((spec.whole ? Number.isInteger : Number.isFinite)(number) && number >= least && number <= (most ?? Infinity)) return adjust({ [name]: number });
  const span = most === null ? `of ${least} or more` : `from ${least} to ${most}`;
  refuse(`${spec.label} must be a ${spec.whole ? "whole " : ""}number ${span}, not “${value}”.`);
}

function refuse(reason) {
  toast(reason);
  if (state.result) showUsed();
}

/** A control that some choice lists among its parameters shows only while that choice is made. */
export function showWhatApplies() {
  const { settings, result } = state;
  const menus = specs().filter(([, { choices }]) => choices);
  const optional = new Set(menus.flatMap(([, { choices }]) => Object.values(choices).flatMap(([, names]) => names)));
  // Saved routes take the method's place.
  const applies = new Set(result?.usesSite ? ["sensitivity"] : []);
  byId("method-field").hidden = Boolean(result?.usesSite);
  for (let pass = 0; pass < 2; pass++) {
    for (const [name, { choices }] of menus) {
      const [help, parameters] = choices[settings[name] ?? result?.used[name]] ?? ["", []];
      byId(`${name}-hint`).textContent = help;
      if (optional.has(name) ? applies.has(name) : !byId(`${name}-field`).hidden) parameters.forEach((parameter) => applies.add(parameter));
    }
  }
  for (const name of optional) byId(`${name}-field`).hidden = !applies.has(name);
  for (const [chart, name] of Object.entries(CHART_NEEDS)) byId(`${chart}-figure`).hidden = !applies.has(name);
  mark("auto", (name) => settings[name] === null);
}

/** Give a control a value, and perhaps other properties, unless it has them. */
export function write(id, value, more = {}) {
  if (String(value) === String(held[id]) && JSON.stringify(more) === (extras[id] ?? "{}")) return;
  [held[id], extras[id]] = [value, JSON.stringify(more)];
  setProps(id, { value, ...more });
}

/** Move the controls to the values that the result on screen used. */
export function showUsed() {
  const { used, distanceUnit } = state.result;
  for (const [name, spec] of specs()) {
    const typed = ["number", "text"].includes(spec.kind);
    const value = state.settings[name] ?? (typed ? null : used[name]);
    if (typed) byId(name).placeholder = used[name] ?? spec.blank;
    if (spec.slider && (value == null || byId(`${name}-field`).hidden)) continue;
    write(name, asHeld(spec, value));
    if (spec.slider) moveSlider(name, value);
  }
  byId("eps-field").querySelector("label").textContent = distanceUnit ? `eps (${distanceUnit})` : "eps";
}

onAction({
  adjust: (changes) => adjust(JSON.parse(changes)),
  auto(name) {
    const automatic = state.settings[name] === null;
    adjust({ [name]: automatic ? (state.result?.used[name] ?? null) : null });
  },
});
