package tenure;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PemTest {
  @TempDir Path folder;

  private void openssl(String arguments) throws Exception {
    var command = new ProcessBuilder(("openssl " + arguments).split(" "));
    assertEquals(0, command.directory(folder.toFile()).start().waitFor());
  }

  private PrivateKey key(String file) throws Exception {
    var certificate = Pem.certificates(Files.readAllBytes(folder.resolve("cert")))[0];
    var pem = Pem.key(Files.readAllBytes(folder.resolve(file)), certificate).readAllBytes();
    var base64 = new String(pem, StandardCharsets.US_ASCII).replaceAll("-----.*-----", "");
    return KeyFactory.getInstance(certificate.getPublicKey().getAlgorithm())
        .generatePrivate(new PKCS8EncodedKeySpec(Base64.getMimeDecoder().decode(base64)));
  }

  @Test
  void olderKeyFormsAndJoinedCertificatesAreRead() throws Exception {
    for (String kind : List.of("rsa:2048", "ec -pkeyopt ec_paramgen_curve:P-256")) {
      openssl("req -x509 -nodes -subj /CN=a -keyout key -out cert -newkey " + kind);
      openssl("pkey -traditional -in key -out older");
      assertEquals(secret(key("key")), secret(key("older")));
    }
    String joined = Files.readString(folder.resolve("cert")).strip().repeat(2);
    assertEquals(2, Pem.certificates(joined.getBytes(StandardCharsets.US_ASCII)).length);
  }

  private static Object secret(PrivateKey key) {
    return key instanceof java.security.interfaces.ECPrivateKey curve
        ? curve.getS()
        : ((java.security.interfaces.RSAPrivateKey) key).getPrivateExponent();
  }
}
