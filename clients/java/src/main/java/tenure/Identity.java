package tenure;

import com.google.protobuf.ByteString;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.security.SecureRandom;
import tenure.v1.Lock.LeaseRequest;

/** What a client says of itself on every stream: a new secret, its owner and the terms it wants. */
final class Identity {
  private static final SecureRandom RANDOM = new SecureRandom();

  private Identity() {}

  static LeaseRequest.Open of(ClientBuilder settings) {
    byte[] secret = new byte[16];
    RANDOM.nextBytes(secret);
    var open = LeaseRequest.Open.newBuilder().setSecret(ByteString.copyFrom(secret));
    open.getOwnerBuilder()
        .setHost(hostName())
        .setPid((int) ProcessHandle.current().pid())
        .setLabel(settings.label);
    if (settings.ttl != null) open.setTtl(Wire.of(settings.ttl));
    if (settings.dropGrace != null) open.setDropGrace(Wire.of(settings.dropGrace));
    return open.build();
  }

  private static String hostName() {
    try {
      return InetAddress.getLocalHost().getHostName();
    } catch (UnknownHostException unresolved) {
      return "";
    }
  }
}
