// Preloaded with `node --import`. Gives every outgoing connection one source address, by which a Network knows it.
import { Socket } from "node:net";

const connect = Socket.prototype.connect;
Socket.prototype.connect = function (...args) {
  // net.connect() passes its arguments on as one array.
  const [options] = args.flat();
  if (options?.port) options.localAddress ??= process.env.SOURCE_ADDRESS;
  return connect.apply(this, args);
};
