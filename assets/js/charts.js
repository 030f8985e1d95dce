// Clicks on the Plotly charts, and saving them. Each figure says what each point does.

import { send } from "./edits.js";
import { byId, itemsIn, onAction, save, toast } from "./page.js";
import { adjust, membersOf, select, state } from "./state.js";

const plotOf = (id) => byId(id).querySelector(".js-plotly-plot");

export function clicked(click, id) {
  const point = click?.points[0];
  if (!point) return;
  const trace = plotOf(id).data[point.curveNumber];
  if (trace.meta?.items) {
    return select([point.x, point.y].map((place) => trace.meta.items[Math.floor(place / trace.dx)]));
  }
  const row = trace.y?.findLastIndex?.((edge) => edge <= point.y) ?? point.y;
  const cell = () => trace.customdata[row][trace.x ? 0 : point.x];
  const action = trace.type === "heatmap" ? cell() : (trace.customdata?.[point.pointNumber] ?? trace.customdata?.[0]);
  if (action?.set) adjust(action.set);
  if (action?.select !== undefined) select(itemsIn(action.select));
  if (action?.cluster !== undefined) select(membersOf(action.cluster));
}

const WIDE = ["dendrogram", "cycle", "timeline", "trends", "mixes", "alignment", "distributions"];
const SQUARE = ["matrix", "confusion", "diagram"];

export const saveAs = (format) => async (name) => {
  const { data, layout } = plotOf(`${name}-chart`);
  const [width, height] = WIDE.includes(name) ? [1000, 450] : SQUARE.includes(name) ? [720, 640] : [600, 400];
  if (!data.length) return toast("There is no figure here to save yet.");
  // In the page, the caption says what it shows, and one legend may serve several.
  const title = { text: byId(`${name}-figure`).querySelector("figcaption strong").textContent, x: 0, xref: "paper", y: 1, yanchor: "top", pad: { t: 12 } };
  const showlegend = layout.showlegend || data.every((trace) => trace.name);
  const figure = { data, layout: { ...layout, title, showlegend, margin: { ...layout.margin, t: showlegend ? 64 : 40 }, font: { ...layout.font, size: 14 } } };
  save(await window.Plotly.toImage(figure, { format, width, height, scale: format === "png" ? 3 : 1 }), `${name}.${format}`);
};

/** The scene, or one of the maps, from the server's own drawing of it. */
export async function saveDrawn(name) {
  if (!state.result) return;
  const figure = await (await send(`figure/${name}`, "POST", state.result.shown)).json();
  save(await window.Plotly.toImage(figure, { format: "svg", width: 900, height: figure.layout.height ?? 700 }), `${name}.svg`);
}

onAction({ "chart-picture": saveAs("png"), "chart-vector": saveAs("svg") });
