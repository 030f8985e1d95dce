// The Site tab: the legs, the study area, the picture behind the scene, and saved routes.

import { edit, menu, nameBox, press, send } from "./edits.js";
import { byId, call, chooseFiles, element, offer, onAction, toast } from "./page.js";
import { adjust, announce, on, state } from "./state.js";
import { streetMap } from "./streets.js";

const MOST_CORNERS = 40;

let scene;
let listed;

export async function bootSite(viewport) {
  [scene, listed] = [viewport, null];
  const { analysis, picture: placement } = state.page;
  if (!placement) return;
  try {
    const image = await createImageBitmap(await (await call(`/api/analyses/${analysis}/picture`)).blob());
    showPicture({ image, placement });
  } catch (error) {
    toast(error.message);
  }
}

/** Hand the scene's pointer to a tool until it finishes, or the user presses the button. */
function useTool(instruction, tool, finish = "Cancel") {
  scene.tool?.done?.();
  scene.tool = tool;
  byId("tool").hidden = !tool;
  byId("scene").classList.toggle("tooling", Boolean(tool));
  byId("tool").querySelector("span").textContent = instruction;
  byId("tool").querySelector("button").textContent = finish;
}

const inFile = (place) => place.map((value, axis) => value + state.tracks.origin[axis]);

function listLegs() {
  const { legs } = state.result;
  if (JSON.stringify(legs) === listed) return;
  listed = JSON.stringify(legs);
  const rows = legs.map(({ name, ignored }, leg) => {
    const row = element("li", ignored ? "row ignored" : "row");
    const others = legs.flatMap((other, into) => (into === leg ? [] : [[other.name, () => edit({ do: "leg-merge", leg, into })]]));
    row.append(
      nameBox(name, `Rename leg ${name}`, (name) => edit({ do: "leg-rename", leg, name })),
      menu("Merge into…", others),
      press("Split", () => edit({ do: "leg-split", leg })),
      press(ignored ? "Restore" : "Ignore", () => edit({ do: "leg-ignore", leg })),
    );
    return row;
  });
  const none = element("li", "hint", "This scene does not look like a junction. Add legs to count it anyway.");
  byId("legs").replaceChildren(...(rows.length ? rows : [none]));
}

function showPicture(picture) {
  state.picture = picture;
  scene.draw();
  offerButtons();
}

function offerButtons() {
  offer("area-clear", () => state.settings.area);
  offer("picture-place", () => state.picture);
  offer("picture-remove", () => state.picture);
  byId("street-map").hidden = !state.result?.origin;
  offer("site-remove", () => state.result?.usesSite);
}

/** Pixel tracks lie on their own camera frame. Any other picture starts out over the tracks. */
function firstPlacement({ width, height }) {
  const { tracks, result } = state;
  const [left, bottom] = inFile(tracks.box.slice(0, 2));
  const [right, top] = inFile(tracks.box.slice(2));
  const fits = left > -width / 8 && bottom > -height / 8 && right < width * 1.1 && top < height * 1.1;
  if (fits && result.unit !== "m" && right - left > width / 4) return [[0, result.yDown ? 0 : height, 1, 0], true];
  const size = Math.max((right - left) / width, (top - bottom) / height);
  return [[(left + right - size * width) / 2, (top + bottom + size * (result.yDown ? -height : height)) / 2, size, 0], false];
}

function placePicture() {
  const { placement } = state.picture;
  const savePlacement = () => send("placement", "PUT", placement).catch((error) => toast(error.message));
  let saving;
  const changed = () => {
    scene.draw();
    clearTimeout(saving);
    saving = setTimeout(savePlacement, 300);
  };
  const tool = {
    drag(from, to) {
      for (const axis of [0, 1]) placement[axis] += to[axis] - from[axis];
      changed();
    },
    wheel(factor, place, { shiftKey }) {
      const [x, y] = inFile(place);
      const [size, turn] = shiftKey ? [1, Math.log(factor) / 10] : [factor ** 0.2, 0];
      const [cos, sin] = [Math.cos(turn), Math.sin(state.result.yDown ? turn : -turn)];
      const [dx, dy] = [(placement[0] - x) * size, (placement[1] - y) * size];
      placement.splice(0, 4, x + dx * cos - dy * sin, y + dx * sin + dy * cos, placement[2] * size, placement[3] + (turn * 180) / Math.PI);
      changed();
    },
    done: savePlacement,
  };
  useTool("Drag to move the picture. Scroll to size it; Shift and scroll to turn it.", tool, "Done");
}

async function addPicture([file]) {
  const image = await createImageBitmap(file).catch(() => {
    throw new Error(`${file.name}: this is not a picture that the browser can open. Use PNG or JPEG.`);
  });
  const [placement, placed] = firstPlacement(image);
  await send("picture", "PUT", file);
  await send("placement", "PUT", placement);
  showPicture({ image, placement });
  if (!placed) placePicture();
}

async function useSite([file]) {
  await send(`site?name=${encodeURIComponent(file.name)}`, "PUT", file);
  announce("settings");
}

const reporting = (work) => (files) => work(files).catch((error) => toast(error.message));

on("result", () => {
  if (!state.page.hasPositions) return;
  listLegs();
  offerButtons();
});

document.addEventListener("keydown", ({ key }) => key === "Escape" && scene?.tool && useTool("", null));

onAction({
  "tool-done": () => useTool("", null),
  "leg-add": () =>
    useTool("Click where the leg's traffic enters or leaves the picture.", {
      click(place) {
        useTool("", null);
        edit({ do: "leg-add", place: inFile(place) });
      },
    }),
  "area-draw": () =>
    useTool("Drag a line round the study area.", {
      outline(corners) {
        useTool("", null);
        adjust({ area: simplified(corners).map((corner) => inFile(corner).map((value) => +value.toPrecision(10))) });
      },
    }),
  "street-map"(_, button) {
    state.streets = state.streets ? null : streetMap(state.page.tiles, () => scene.draw());
    byId("street-credit").hidden = !state.streets;
    button.textContent = state.streets ? "Hide" : "Show";
    scene.draw();
  },
  "area-clear": () => adjust({ area: null }),
  "picture-choose": () => chooseFiles({ accept: "image/png,image/jpeg,image/webp" }, reporting(addPicture)),
  "picture-place": placePicture,
  async "picture-remove"() {
    scene.tool = null;
    useTool("", null);
    await send("picture", "DELETE");
    showPicture(null);
  },
  "site-choose": () => chooseFiles({ accept: ".json" }, reporting(useSite)),
  async "site-remove"() {
    await send("site", "DELETE");
    announce("settings");
  },
});

/** Drops the corners that matter least. */
function simplified(corners) {
  const bulge = (at) => {
    const [[ax, ay], [bx, by], [cx, cy]] = [-1, 0, 1].map((step) => corners.at((at + step) % corners.length));
    return Math.abs((bx - ax) * (cy - ay) - (by - ay) * (cx - ax));
  };
  while (corners.length > MOST_CORNERS) {
    const bulges = corners.map((_, at) => bulge(at));
    corners.splice(bulges.indexOf(Math.min(...bulges)), 1);
  }
  return corners;
}
