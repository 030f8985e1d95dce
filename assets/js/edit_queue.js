// @ts-check
// Sends edits one at a time, each against the revision that the one before it produced.

import { toast } from "./page.js";
import { announce, on } from "./state.js";

/** @typedef {{ do: string }} EditCommand */
/** @typedef {{ revision: string }} Revisioned */

// After any other command, the cluster and leg indices on screen are stale until the next paint.
const INDEX_PRESERVING_COMMANDS = new Set(["rename", "leg-rename", "leg-ignore", "dismiss", "pin", "ban", "release"]);

let queue = Promise.resolve();
let pendingCount = 0;
/** @type {string | null} The revision of this page's last edit, until its result is painted. */
let unpaintedRevision = null;
let hasStaleIndices = false;
let pointerReleased = Promise.resolve();

/**
 * Send an edit after those that are pending, and then repaint.
 *
 * @param {Revisioned} keys The result on screen, and the selection.
 * @param {EditCommand} command
 * @param {(request: { keys: Revisioned, wish: EditCommand }) => Promise<Revisioned>} sendRequest
 */
export function enqueueEdit(keys, command, sendRequest) {
  pendingCount += 1;
  queue = queue.then(async () => {
    try {
      if (hasStaleIndices && command.do !== "undo") throw new Error("The last edit is still being drawn. Try again when it is.");
      const reply = await sendRequest({ keys: { ...keys, revision: unpaintedRevision ?? keys.revision }, wish: command });
      unpaintedRevision = reply.revision;
      hasStaleIndices ||= !INDEX_PRESERVING_COMMANDS.has(command.do);
    } catch (error) {
      toast(/** @type {Error} */ (error).message);
    }
    // Pressing a button commits a typed name. A repaint now would replace it before the click.
    await pointerReleased;
    pendingCount -= 1;
    if (pendingCount === 0) announce("settings");
  });
  return queue;
}

on("result", () => {
  if (pendingCount === 0) [unpaintedRevision, hasStaleIndices] = [null, false];
});

document.addEventListener(
  "pointerdown",
  ({ target }) => {
    // A native menu takes the pointer, and the page may never see its release.
    if (target instanceof HTMLSelectElement) return;
    const listeners = new AbortController();
    pointerReleased = new Promise((resolve) => {
      const release = () => {
        listeners.abort();
        setTimeout(resolve); // The click follows the release.
      };
      for (const type of ["pointerup", "pointercancel", "contextmenu", "keydown"]) {
        window.addEventListener(type, release, { capture: true, signal: listeners.signal });
      }
    });
  },
  { capture: true },
);
