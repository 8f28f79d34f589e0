package dev.sheaf.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.api.access.Pem;
import dev.sheaf.api.access.Tls;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/**
 * Certificates that the JDK's keytool makes once for all tests, so that no key is in the sources.
 */
public enum TestCertificates {
  AUTHORITY("-keyalg EC -ext bc:c"),
  SIGNED("-keyalg EC -signer AUTHORITY -ext san=ip:127.0.0.1"),
  SIGNED_FOR_ANOTHER_HOST("-keyalg EC -signer AUTHORITY -ext san=dns:elsewhere.invalid"),
  SELF_SIGNED("-keyalg RSA -keysize 2048");

  private static final String PASSWORD = "for-tests";

  @SuppressWarnings("ImmutableEnumChecker")
  private static final Map<TestCertificates, KeyStore.PrivateKeyEntry> MADE = new HashMap<>();

  private final String flags;

  TestCertificates(String flags) {
    this.flags = flags;
  }

  public static String pem(String label, byte[] der) {
    String body = Base64.getMimeEncoder().encodeToString(der);
    return "-----BEGIN %s-----\n%s\n-----END %s-----\n".formatted(label, body, label);
  }

  public static Pem file(String text) {
    return new Pem("the file", text.getBytes(UTF_8));
  }

  public String certificatePem() throws GeneralSecurityException, IOException {
    return pem("CERTIFICATE", certificate().getEncoded());
  }

  public String keyPem() throws GeneralSecurityException, IOException {
    return pem("PRIVATE KEY", pkcs8());
  }

  public byte[] pkcs8() throws GeneralSecurityException, IOException {
    return entry().getPrivateKey().getEncoded();
  }

  /** An instance's, which trusts the authority. */
  public Tls tls() throws GeneralSecurityException, IOException {
    return new Tls(file(certificatePem()), file(keyPem()), file(AUTHORITY.certificatePem()));
  }

  /** A client's, which trusts only this. */
  public SSLContext trusted() throws GeneralSecurityException, IOException {
    KeyStore store = KeyStore.getInstance("PKCS12");
    store.load(null, null);
    store.setCertificateEntry(name(), certificate());
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(store);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(null, trust.getTrustManagers(), null);
    return context;
  }

  private Certificate certificate() throws GeneralSecurityException, IOException {
    return entry().getCertificate();
  }

  private KeyStore.PrivateKeyEntry entry() throws GeneralSecurityException, IOException {
    if (MADE.isEmpty()) makeAll();
    return Objects.requireNonNull(MADE.get(this));
  }

  private static void makeAll() throws GeneralSecurityException, IOException {
    Path folder = Files.createTempDirectory("sheaf-certificates-");
    Path file = folder.resolve("store");
    for (TestCertificates each : values()) each.makeIn(file);
    KeyStore store = KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
    var password = new KeyStore.PasswordProtection(PASSWORD.toCharArray());
    for (TestCertificates each : values()) {
      MADE.put(each, (KeyStore.PrivateKeyEntry) store.getEntry(each.name(), password));
    }
    Files.delete(file);
    Files.delete(folder);
  }

  private void makeIn(Path store) throws IOException {
    String keytool = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
    List<String> command = new ArrayList<>(List.of(keytool, "-keystore", store.toString()));
    String rest = "-J-XX:TieredStopAtLevel=1 -genkeypair -storepass %s -alias %s -dname CN=%s %s";
    command.addAll(List.of(rest.formatted(PASSWORD, name(), name(), flags).split(" ", -1)));
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.onExit().join().exitValue()).as(output).isZero();
  }
}
