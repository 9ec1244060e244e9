import type { Server as Listener, Socket } from "node:net";
import type { Clock } from "../coordinator/clock.js";

const LARGEST_GROUP = 64;
/** Other work can make turns long, and then few connections come in this time. */
const LONGEST_WAIT_MS = 20;

/**
 * Has a listener take a crowd of new connections in groups.
 *
 * Node accepts one connection in each turn of the event loop. Served one by one, each resume would get a call to Redis of
 * its own. So while every turn brings another connection, they are only gathered. A lone one does not wait.
 */
export function groupArrivals(listener: Listener, clock: Clock): void {
  const serve = listener.listeners("connection");
  const gathered: Socket[] = [];
  let gathering = false;
  let arrived = false;
  let since = 0;

  const admit = (socket: Socket) => {
    if (!socket.destroyed) for (const each of serve) each.call(listener, socket);
  };
  const endTurn = () => {
    gathering = arrived;
    arrived = false;
    if (!gathering || gathered.length >= LARGEST_GROUP || clock.now() - since >= LONGEST_WAIT_MS) {
      for (const socket of gathered.splice(0)) admit(socket);
    }
    if (gathering) setImmediate(endTurn);
  };
  listener.removeAllListeners("connection").on("connection", (socket) => {
    arrived = true;
    if (gathering) {
      if (gathered.push(socket.on("error", () => {})) === 1) since = clock.now();
      return;
    }
    gathering = true;
    setImmediate(endTurn);
    admit(socket);
  });
}
