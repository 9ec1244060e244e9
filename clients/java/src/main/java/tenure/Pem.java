package tenure;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.regex.Pattern;

/** Reads PEM files as OpenSSL does. Netty skips a block that starts on the line of the last. */
final class Pem {
  private static final Pattern BLOCK =
      Pattern.compile("-----BEGIN ([A-Z0-9 ]+)-----([^-]*)-----END \\1-----");
  private static final int SEQUENCE = 0x30;
  private static final int OCTET_STRING = 0x04;
  private static final byte[] VERSION_ZERO = {0x02, 0x01, 0x00};

  private record Block(String label, byte[] der) {}

  private Pem() {}

  static X509Certificate[] certificates(byte[] file) throws CertificateException {
    var factory = CertificateFactory.getInstance("X.509");
    var found = new ArrayList<X509Certificate>();
    for (var block : blocks(file)) {
      if (block.label.endsWith("CERTIFICATE"))
        found.add(
            (X509Certificate) factory.generateCertificate(new ByteArrayInputStream(block.der)));
    }
    if (found.isEmpty()) throw new CertificateException("a file has no PEM certificate");
    return found.toArray(X509Certificate[]::new);
  }

  /** The certificates again, each on lines of its own. */
  static InputStream chain(X509Certificate[] certificates) throws CertificateException {
    var text = new StringBuilder();
    for (var each : certificates) text.append(write("CERTIFICATE", each.getEncoded()));
    return stream(text.toString());
  }

  /** The key as PKCS #8, which is an RSA or EC key's older form with its algorithm in front. */
  static InputStream key(byte[] file, X509Certificate certificate) {
    for (var block : blocks(file)) {
      if (block.label.equals("PRIVATE KEY")) return stream(write(block.label, block.der));
      if (block.label.matches("(RSA|EC) PRIVATE KEY")) {
        byte[] wrapped =
            der(SEQUENCE, VERSION_ZERO, algorithm(certificate), der(OCTET_STRING, block.der));
        return stream(write("PRIVATE KEY", wrapped));
      }
    }
    throw new IllegalArgumentException("the key file has no PEM private key without a password");
  }

  /** The first element of the public key's sequence. */
  private static byte[] algorithm(X509Certificate certificate) {
    byte[] key = certificate.getPublicKey().getEncoded();
    int start = 2 + (key[1] < 0 ? key[1] & 0x7f : 0);
    return Arrays.copyOfRange(key, start, start + 2 + key[start + 1]);
  }

  private static byte[] der(int tag, byte[]... parts) {
    int length = Arrays.stream(parts).mapToInt(part -> part.length).sum();
    var out = new ByteArrayOutputStream();
    out.write(tag);
    if (length > 0x7f) out.write(length > 0xff ? 0x82 : 0x81);
    if (length > 0xff) out.write(length >> 8);
    out.write(length);
    for (byte[] part : parts) out.writeBytes(part);
    return out.toByteArray();
  }

  private static List<Block> blocks(byte[] file) {
    return BLOCK
        .matcher(new String(file, StandardCharsets.ISO_8859_1))
        .results()
        .map(match -> new Block(match.group(1), Base64.getMimeDecoder().decode(match.group(2))))
        .toList();
  }

  private static String write(String label, byte[] der) {
    return "-----BEGIN %s-----\n%s\n-----END %1$s-----\n"
        .formatted(label, Base64.getMimeEncoder().encodeToString(der));
  }

  private static InputStream stream(String text) {
    return new ByteArrayInputStream(text.getBytes(StandardCharsets.US_ASCII));
  }
}
