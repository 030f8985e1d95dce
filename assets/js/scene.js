// Paints the tracks: by route, medoids bold with arrows, anomalies dashed on top.

import { project, squaredGap, touches } from "./geometry.js";
import { FADED, INK, arrow, extend, grid, numberGroups, trace } from "./marks.js";
import { backdrop, overTrack, siteMarks, underTrack } from "./overlays.js";

const PICK_RADIUS = 6;
// Past this many routes, only the largest get a bold medoid and a number.
const MOST_MARKED = 60;

/** `state` holds tracks and, in the explorer, a result, a selection, an overlay and a picture. */
export function scenePainter(state) {
  let lines = [];
  let projected = {};
  const lineOf = (item) => (lines[item] ??= project(projected.tracks.shapes[item], projected.view));

  function strokeAll(context, items, colourOf, alpha, width) {
    Object.assign(context, { globalAlpha: alpha, lineWidth: width });
    // A stroke costs more than the lines in it, so thousands go in batches.
    const batch = Math.ceil(items.length / 200);
    let [current, held] = [null, 0];
    context.beginPath();
    for (const item of items) {
      const colour = colourOf(item);
      if (colour !== current || ++held >= batch) {
        context.stroke();
        context.beginPath();
        [current, held] = [(context.strokeStyle = colour), 0];
      }
      extend(context, lineOf(item));
    }
    context.stroke();
    context.globalAlpha = 1;
  }

  function paint(context, view, forPicture) {
    const { tracks, result, selection } = state;
    if (!tracks) return;
    if (projected.view !== view || projected.tracks !== tracks) lines = [];
    projected = { view, tracks };
    grid(context, view, tracks.origin, result?.unit ?? "");
    if (state.streets && result?.origin) state.streets.paint(context, view, state, forPicture);
    if (state.picture) backdrop(context, view, state);
    // A line of one device pixel is many times faster to draw than any wider one.
    const thin = forPicture ? 0.6 : 1 / devicePixelRatio;
    const alphaFor = (count) => Math.min(0.9, Math.max(0.12, 13 / Math.sqrt(count)) / thin ** 0.5);
    if (!result) return strokeAll(context, [...tracks.shapes.keys()], () => "#2456d6", alphaFor(tracks.shapes.length), thin);

    const chosen = (item) => !selection.size || selection.has(item);
    const ordinary = result.drawOrder.filter((item) => chosen(item) && !result.flagged.has(item));
    const flagged = result.drawOrder.filter((item) => chosen(item) && result.flagged.has(item));
    if (selection.size) strokeAll(context, result.drawOrder.filter((item) => !chosen(item)), () => FADED, 0.5, thin);
    strokeAll(context, ordinary, result.colourOf, alphaFor(ordinary.length), thin);

    const single = selection.size === 1 && tracks.shapes[[...selection][0]] ? [...selection][0] : null;
    const overlay = state.overlay?.item === single ? state.overlay : null;
    const marked = result.groups.slice(0, MOST_MARKED).filter(({ medoid, size }) => (size && chosen(medoid)) || medoid === overlay?.medoid);
    if (overlay) underTrack(context, view, state);
    // A route's line is bolder the more traffic it has.
    const drawMedoids = () =>
      marked.toReversed().forEach(({ medoid, colour, size }) => arrow(context, lineOf(medoid), colour, overlay ? 4 : 1.2 + 1.5 * Math.min(1, size / result.busy) ** 0.5));
    const few = flagged.length < 150;
    if (few) drawMedoids();
    if (few) context.setLineDash([5, 2.5]);
    strokeAll(context, flagged, result.colourOf, alphaFor(flagged.length * 40), few ? 1 : thin);
    context.setLineDash([]);
    // The odd stretch is solid. The rest of the track is as ordinary as its neighbours.
    Object.assign(context, { strokeStyle: state.page.inks.anomaly, lineWidth: few ? 1.4 : thin, globalAlpha: few ? 1 : 0.3 });
    for (const item of flagged) {
      const [from, to] = (result.stretches.get(item) ?? [0, 0]).map((at) => 2 * at);
      trace(context, Array.from(tracks.shapes[item].points.subarray(from, to), (value, at) => (at % 2 ? view.y : view.x)(value)));
      context.stroke();
    }
    context.globalAlpha = 1;
    if (!few) drawMedoids(); // Hundreds of flagged tracks would bury them.
    if (single !== null) arrow(context, lineOf(single), result.flagged.has(single) ? result.colourOf(single) : INK, 2);
    const taken = siteMarks(context, view, state);
    if (overlay) taken.push(...overTrack(context, view, state));
    // Only as many numbers as the scene has room for.
    const room = (view.scale * (tracks.box[2] - tracks.box[0] + tracks.box[3] - tracks.box[1])) / 42;
    numberGroups(context, marked.slice(0, Math.max(2, room)), (cluster) => placesAlong(lineOf(result.groups[cluster].medoid)), taken);
  }

  function pick(x, y) {
    if (!state.result) return null;
    let [best, found] = [Infinity, null];
    state.result.drawOrder.forEach((item) => {
      const line = lineOf(item);
      // In a crowd, what stands out is what the user is aiming at.
      const standsOut = state.result.flagged.has(item) || state.selection.has(item);
      for (let at = 2; at < line.length; at += 2) {
        const gap = squaredGap(x, y, line[at - 2], line[at - 1], line[at], line[at + 1]);
        const rank = Math.sqrt(gap) - (standsOut ? 2 : 0);
        if (gap < PICK_RADIUS ** 2 && rank < best) [best, found] = [rank, item];
      }
    });
    return found;
  }

  return {
    paint,
    pick,
    box: () => state.tracks?.box,
    hover: (context, item) => arrow(context, lineOf(item), state.result.colourOf(item), 2),
    describe: (item) => state.result.describe(item),
    lasso: (polygon) => (state.result?.drawOrder ?? []).filter((item) => touches(lineOf(item), polygon)),
  };
}

/** Places for a label on a line, ends first: routes cross in the middle. */
function placesAlong(line) {
  const along = [0];
  for (let at = 2; at < line.length; at += 2) {
    along.push(along.at(-1) + Math.hypot(line[at] - line[at - 2], line[at + 1] - line[at - 1]));
  }
  return [0.88, 0.12, 0.8, 0.2, 0.72, 0.28, 0.64, 0.36, 0.5].map((share) => {
    const target = share * along.at(-1);
    const end = Math.max(1, along.findIndex((length) => length >= target));
    const part = (target - along[end - 1]) / (along[end] - along[end - 1]) || 0;
    return [0, 1].map((axis) => line[2 * end - 2 + axis] * (1 - part) + line[2 * end + axis] * part);
  });
}
