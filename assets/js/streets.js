// A street map behind the scene. It exists, and asks for tiles, only once the user turns it on.

import { toast } from "./page.js";
import { FONT } from "./viewport.js";

const EARTH_M = 6378137;
const SQUARED_ECCENTRICITY = 0.00669438;
const DEEPEST_ZOOM = 19;

export function streetMap(template, redraw) {
  const tiles = new Map();
  let warned = false;

  function tile(z, x, y) {
    const url = template.replace("{z}", z).replace("{x}", x).replace("{y}", y);
    if (!tiles.has(url)) {
      const image = Object.assign(new Image(), { crossOrigin: "anonymous", referrerPolicy: "origin", onload: redraw });
      image.onerror = () => {
        if (!warned) toast("The street map's server cannot be reached.");
        warned = true;
      };
      image.src = url;
      tiles.set(url, image);
    }
    return tiles.get(url);
  }

  function paint(context, view, { result, tracks }, forPicture) {
    // Web Mercator from 0 to 1, taken as linear about the origin: true to a metre over 2 km.
    const [longitude, latitude] = result.origin.map((degrees) => (degrees * Math.PI) / 180);
    const centre = [0.5 + longitude / (2 * Math.PI), 0.5 - Math.asinh(Math.tan(latitude)) / (2 * Math.PI)];
    const flat = 1 - SQUARED_ECCENTRICITY * Math.sin(latitude) ** 2;
    const east = (2 * Math.PI * EARTH_M * Math.cos(latitude)) / Math.sqrt(flat);
    const metres = [east, (-east * (1 - SQUARED_ECCENTRICITY)) / flat];
    const z = Math.max(0, Math.min(DEEPEST_ZOOM, Math.round(Math.log2((east * view.scale) / 256))));
    const count = 2 ** z;
    const index = (pixel) => view.data(...pixel).map((at, axis) => Math.floor((centre[axis] + (at + tracks.origin[axis]) / metres[axis]) * count));
    const pixel = (at, axis) => (axis ? view.y : view.x)((at / count - centre[axis]) * metres[axis] - tracks.origin[axis]);
    const [[left, top], [right, bottom]] = [index([0, 0]), index([view.width, view.height])];
    context.globalAlpha = 0.55;
    for (let x = left; x <= Math.min(right, left + 16); x++) {
      for (let y = Math.max(top, 0); y <= Math.min(bottom, count - 1); y++) {
        const image = tile(z, ((x % count) + count) % count, y);
        const [x0, y0, x1, y1] = [pixel(x, 0), pixel(y, 1), pixel(x + 1, 0), pixel(y + 1, 1)].map(Math.round);
        if (image.naturalWidth) context.drawImage(image, x0, y0, x1 - x0, y1 - y0);
      }
    }
    Object.assign(context, { globalAlpha: 1, font: `10px ${FONT}`, textAlign: "right", fillStyle: "#1c2430" });
    if (forPicture) context.fillText("© OpenStreetMap contributors, openstreetmap.org/copyright", view.width - 6, view.height - 18);
  }

  return { paint };
}
