import { once } from "node:events";
import { connect } from "node:net";

/** Connects to a server. `closed` resolves when the server's process lets go, however it ends. */
export async function watchServer(...address) {
  const socket = connect(...address).resume();
  await once(socket, "connect");
  return { closed: new Promise((resolve) => socket.on("error", () => {}).on("close", resolve)) };
}
