// The import page's sketch of the tracks.

import { trackStore } from "./geometry.js";
import { byId, toast } from "./page.js";
import { panelPainter, profileStore } from "./panels.js";
import { scenePainter } from "./scene.js";
import { Viewport } from "./viewport.js";

let latest;

export async function show(sketch) {
  if (!sketch) return;
  const { url, yDown } = (latest = sketch);
  const hasPositions = url?.includes("/geometry?");
  const store = url && (hasPositions ? trackStore : profileStore)(url);
  const tracks = url && (await store.load().then(() => store, (error) => void toast(error.message)));
  const host = byId("sketch");
  if (sketch !== latest || !host) return;
  host.dataset.state = tracks ? "drawn" : sketch.blocked ? "blocked" : "";
  if (!tracks) return host.replaceChildren();
  const painter = hasPositions ? scenePainter({ tracks }) : panelPainter({ tracks }, host);
  new Viewport(host, painter, { label: "A sketch of the data", padding: hasPositions ? 24 : 0 }).setYDown(yDown);
}
