package dev.sheaf.api.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.mongodb.ConnectionString;
import com.mongodb.MongoClientSettings;
import com.mongodb.MongoSocketException;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import dev.sheaf.api.TestCertificates;
import dev.sheaf.api.access.SecuritySettings;
import dev.sheaf.api.http.HttpSettings;
import dev.sheaf.api.instance.Instance;
import dev.sheaf.engine.value.DocumentLimit;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.util.Set;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Test;

class WireTlsTest {
  @Test
  void anInstanceWithACertificateTakesNoPlainConnection()
      throws IOException, GeneralSecurityException {
    SSLContext trust = TestCertificates.AUTHORITY.trusted();
    try (Instance instance =
        Instance.listen(
            new HttpSettings("127.0.0.1", 0, null, Set.of(), 4, 9999, DocumentLimit.ofBytes(9999)),
            new SecuritySettings(null, null, TestCertificates.SIGNED.tls()))) {
      String url =
          "mongodb://127.0.0.1:%d/?directConnection=true".formatted(instance.listenForMongo(0));
      try (MongoClient secure =
              MongoClients.create(
                  MongoClientSettings.builder()
                      .applyConnectionString(new ConnectionString(url))
                      .applyToSslSettings(ssl -> ssl.enabled(true).context(trust))
                      .build());
          MongoClient plain = MongoClients.create(url)) {
        // The instance has joined no cluster, so this is its answer to a greeting.
        await()
            .untilAsserted(
                () -> assertThat(failureOf(secure)).hasMessageContaining("starting or stopping"));
        await()
            .untilAsserted(
                () -> assertThat(failureOf(plain)).isInstanceOf(MongoSocketException.class));
      }
    }
  }

  private static Throwable failureOf(MongoClient client) {
    return client.getClusterDescription().getServerDescriptions().get(0).getException();
  }
}
