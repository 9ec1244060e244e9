import type { Socket } from "node:net";
import { ChannelCredentials, type experimental } from "@grpc/grpc-js";

/**
 * Credentials that note a channel's sockets, and otherwise act as those they wrap.
 *
 * grpc-js keeps the process alive while any call is open, and has no option for that. Its connectors, which it exports
 * as experimental, are the only place where it hands a socket out.
 */
export class Sockets extends ChannelCredentials {
  readonly #open = new Set<Socket>();

  constructor(private readonly inner: ChannelCredentials) {
    super();
  }

  /** It lasts until grpc-js starts a call on a connection that has none. */
  unref(): void {
    for (const socket of this.#open) socket.unref();
  }

  override _isSecure(): boolean {
    return this.inner._isSecure();
  }

  override _equals(other: ChannelCredentials): boolean {
    return other === this;
  }

  override _createSecureConnector(
    ...target: Parameters<ChannelCredentials["_createSecureConnector"]>
  ): experimental.SecureConnector {
    const connector = this.inner._createSecureConnector(...target);
    return {
      connect: (socket) => {
        // TLS wraps this socket, and shares its handle.
        this.#open.add(socket.once("close", () => this.#open.delete(socket)));
        return connector.connect(socket);
      },
      waitForReady: () => connector.waitForReady(),
      getCallCredentials: () => connector.getCallCredentials(),
      destroy: () => connector.destroy(),
    };
  }
}
