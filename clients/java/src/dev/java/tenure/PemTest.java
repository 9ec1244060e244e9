package tenure;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.Signature;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PemTest {
  private static final String PASSWORD = "password";

  /** Node's OpenSSL writes the older form of the key that it is given. */
  private static final String CONVERT =
      """
      const [, der, type] = process.argv;
      const key = crypto.createPrivateKey({ key: Buffer.from(der, "base64"), format: "der", type: "pkcs8" });
      key.export({ type, format: "pem" })""";

  private static byte[] run(String... command) throws Exception {
    var process = new ProcessBuilder(command).start();
    byte[] output = process.getInputStream().readAllBytes();
    assertEquals(0, process.waitFor());
    return output;
  }

  @Test
  void olderKeyFormsAndJoinedCertificatesAreRead(@TempDir Path folder) throws Exception {
    String keytool = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
    for (var form : List.of(List.of("RSA", "pkcs1", "RSA"), List.of("EC", "sec1", "ECDSA"))) {
      var file = folder.resolve(form.get(0));
      run(
          keytool,
          "-genkeypair",
          "-dname",
          "CN=a",
          "-keyalg",
          form.get(0),
          "-keystore",
          file.toString(),
          "-storepass",
          PASSWORD);
      var store = KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
      var certificate = (X509Certificate) store.getCertificate("mykey");
      byte[] der = store.getKey("mykey", PASSWORD.toCharArray()).getEncoded();
      byte[] older =
          run("node", "-p", CONVERT, Base64.getEncoder().encodeToString(der), form.get(1));

      String pem = new String(Pem.key(older, certificate).readAllBytes(), US_ASCII);
      var spec =
          new PKCS8EncodedKeySpec(
              Base64.getMimeDecoder().decode(pem.replaceAll("-----.*-----", "")));
      var signature = Signature.getInstance("SHA256with" + form.get(2));
      signature.initSign(KeyFactory.getInstance(form.get(0)).generatePrivate(spec));
      byte[] signed = signature.sign();
      signature.initVerify(certificate);
      assertTrue(signature.verify(signed));

      String one =
          new String(Pem.chain(new X509Certificate[] {certificate}).readAllBytes(), US_ASCII);
      assertEquals(
          List.of(certificate, certificate),
          List.of(Pem.certificates(one.strip().repeat(2).getBytes(US_ASCII))));
    }
  }
}
