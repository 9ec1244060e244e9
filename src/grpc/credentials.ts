import type { SecureContextOptions } from "node:tls";
import { ServerCredentials } from "@grpc/grpc-js";

/** TLS whose certificates can change. Connections that are open go on as they are. */
export class RenewableCredentials extends ServerCredentials {
  constructor(requireClientCertificate: boolean) {
    super({ requestCert: requireClientCertificate, rejectUnauthorized: true, handshakeTimeout: 10_000 });
  }

  renew(options: SecureContextOptions): void {
    this.updateSecureContextOptions(options);
  }

  override _equals(other: ServerCredentials): boolean {
    return this === other;
  }
}
