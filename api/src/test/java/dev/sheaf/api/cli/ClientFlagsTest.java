package dev.sheaf.api.cli;

import static dev.sheaf.api.TestCertificates.AUTHORITY;
import static dev.sheaf.api.TestCertificates.SIGNED;
import static dev.sheaf.api.http.RoutePolicy.READ;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.api.access.CollectionScope;
import dev.sheaf.api.access.KeyFile;
import dev.sheaf.api.access.Role;
import dev.sheaf.api.access.SecuritySettings;
import dev.sheaf.api.http.HttpServer;
import dev.sheaf.api.http.HttpServer.Health;
import dev.sheaf.api.http.HttpSettings;
import dev.sheaf.engine.value.DocumentLimit;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ClientFlagsTest {
  @Test
  void aToolReachesAnInstanceWithKeysAndTls(@TempDir Path folder) throws Exception {
    Path keys = folder.resolve("keys.json");
    String key = KeyFile.addTo(keys, "reader", Role.READ, CollectionScope.ALL);
    Path authority = Files.writeString(folder.resolve("ca.pem"), AUTHORITY.certificatePem());
    HttpSettings settings =
        new HttpSettings("127.0.0.1", 0, null, Set.of(), 4, 1000, DocumentLimit.ofBytes(1000));
    BsonDocument page = BsonDocument.parse("{documents: [{a: 1}], cursor: null}");
    try (HttpServer server =
        HttpServer.listen(
            settings,
            new SecuritySettings(new KeyFile(keys), null, SIGNED.tls()),
            config -> config.routes.post("/v1/collections/c/find", ctx -> ctx.json(page), READ))) {
      server.serve("test", Map.of(), new Health(() -> true, () -> true));
      Map<String, String> anonymous = Map.of("SHEAF_URL", server.url());
      Map<String, String> known = Map.of("SHEAF_URL", server.url(), "SHEAF_API_KEY", key);

      assertThat(CommandRun.in(known, "export", "c").complaint()).contains("--tls-ca");
      assertThat(CommandRun.in(anonymous, "export", "c", "--tls-ca", authority).complaint())
          .contains("--api-key");
      assertThat(CommandRun.in(known, "export", "c", "--tls-ca", authority).succeeded().out())
          .isEqualTo("{\"a\":1}\n");
      assertThat(CommandRun.in(known, "export", "--help").out())
          .contains("--api-key")
          .doesNotContain(key);
      assertThat(CommandRun.of("export", "c", "--api-kye", key).complaint()).doesNotContain(key);
    }
  }
}
