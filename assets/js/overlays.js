// What the scene draws besides the tracks: the picture, the site, and a selected track's story.

import { INK, trace } from "./marks.js";
import { FONT } from "./viewport.js";

/** A place in the file's own coordinates, in pixels. */
const pixels = (view, { origin }, [x, y]) => [view.x(x - origin[0]), view.y(y - origin[1])];

export function backdrop(context, view, { picture, tracks }) {
  const [x, y, size, degrees] = picture.placement;
  context.save();
  context.globalAlpha = 0.6;
  context.translate(...pixels(view, tracks, [x, y]));
  context.rotate((degrees * Math.PI) / 180);
  context.scale(size * view.scale, size * view.scale);
  context.drawImage(picture.image, 0, 0);
  context.restore();
}

function label(context, text, [x, y], fill) {
  Object.assign(context, { font: `600 11px ${FONT}`, textAlign: "center", textBaseline: "middle" });
  const width = context.measureText(text).width + 10;
  context.fillStyle = fill;
  context.beginPath();
  context.roundRect(x - width / 2, y - 8, width, 16, 4);
  context.fill();
  context.fillStyle = "white";
  context.fillText(text, x, y + 0.5);
}

/** The study area, the legs' names and north. Returns the places that it has taken. */
export function siteMarks(context, view, { result, tracks }) {
  const { area } = result.asked;
  if (area) {
    trace(context, area.flatMap((corner) => pixels(view, tracks, corner)));
    context.closePath();
    Object.assign(context, { strokeStyle: "#2456d6", lineWidth: 1 });
    context.stroke();
  }
  const taken = result.legs.map(({ name, gates, ignored }) => {
    const turns = gates.map(([, , degrees]) => (degrees * Math.PI) / 180);
    const sum = (part) => turns.reduce((total, turn) => total + part(turn), 0);
    const angle = Math.atan2(sum(Math.sin), sum(Math.cos)) * (view.yDown ? 1 : -1);
    const [dx, dy] = [Math.cos(angle), Math.sin(angle)];
    const places = gates.map((gate) => pixels(view, tracks, gate));
    const [x, y] = [0, 1].map((axis) => places.reduce((total, place) => total + place[axis], 0) / places.length);
    const out = Math.max(...places.map(([a, b]) => (a - x) * dx + (b - y) * dy)) + 16 + Math.abs(dx) * 3 * name.length;
    const inView = x > 0 && x < view.width && y > 0 && y < view.height;
    const place = [x + dx * out, y + dy * out];
    if (inView) place[1] = Math.max(10, Math.min(view.height - 24, place[1]));
    label(context, name, place, ignored ? "#a3abb8" : INK);
    return place;
  });
  if (result.legs.length) {
    context.save();
    context.translate(view.width - 24, view.height - 44);
    context.rotate((result.north * Math.PI) / 180);
    context.fillStyle = "#5d6878";
    context.fill(new Path2D("M0 -6l5 16l-5 -4l-5 4z"));
    context.fillText("N", 0, -13);
    context.restore();
  }
  return taken;
}

/** Under a selected track: its alignment with its route, and a halo round its odd stretch. */
export function underTrack(context, view, { overlay, tracks }) {
  const line = (places) => places.flatMap((place) => pixels(view, tracks, place));
  Object.assign(context, { strokeStyle: "#1c243050", lineWidth: 0.8 });
  for (const pair of overlay.pairs) {
    trace(context, line(pair));
    context.stroke();
  }
  if (!overlay.stretch.length) return;
  Object.assign(context, { strokeStyle: "#ffc40099", lineWidth: 16, lineCap: "round" });
  trace(context, line(overlay.stretch));
  context.stroke();
  context.lineCap = "butt";
}

/** Over a selected track: pies of how likely each route is, given the way so far. */
export function overTrack(context, view, { overlay, tracks, result }) {
  return overlay.chances.map(({ place, routes }) => {
    const [x, y] = pixels(view, tracks, place);
    const slice = (from, to, colour, radius) => {
      context.fillStyle = colour;
      context.beginPath();
      context.moveTo(x, y);
      context.arc(x, y, radius, (from - 0.25) * 2 * Math.PI, (to - 0.25) * 2 * Math.PI);
      context.fill();
    };
    slice(0, 1, INK, 10);
    slice(0, 1, "white", 9);
    let from = 0;
    for (const [route, chance] of routes) slice(from, (from += chance), result.groups[route]?.colour, 8);
    label(context, `${Math.round(100 * routes[0][1])}%`, [x + 28, y - 13], "#1c2430cc");
    return [x, y];
  });
}
