package dev.sheaf.topology.source.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.topology.kafka.KafkaClients;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import javax.net.ssl.SSLContext;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.security.ssl.DefaultSslEngineFactory;
import org.jspecify.annotations.Nullable;

/**
 * Where the schema registry is, and how to log in to it. No message and no {@code toString} shows a
 * credential.
 */
public final class RegistrySettings {
  private static final String PREFIX = "schema.registry.";

  private final List<String> urls = new ArrayList<>();
  private final @Nullable SSLContext tls;
  private @Nullable String authorization;

  private RegistrySettings(String addresses, Map<String, String> properties) {
    Optional.ofNullable(properties.get("basic.auth.user.info")).ifPresent(this::logInAs);
    Optional.ofNullable(properties.get("bearer.auth.token"))
        .ifPresent(token -> authorization = "Bearer " + token);
    if (authorization != null && !authorization.matches("[ -~]+")) {
      throw invalid("bearer.auth.token must be one line of ASCII.");
    }
    for (String address : addresses.split(",", -1)) add(address.strip());
    tls =
        properties.keySet().stream().anyMatch(name -> name.startsWith("ssl."))
            ? contextOf(properties)
            : null;
  }

  /**
   * Empty if no URL is given.
   *
   * @param urls with commas between them, or null for the file's {@code schema.registry.url}
   * @param file the properties of Confluent's clients, with their prefix or without
   */
  public static Optional<RegistrySettings> of(@Nullable String urls, Map<String, String> file) {
    Map<String, String> properties = new HashMap<>(file);
    file.forEach(
        (name, value) -> {
          if (name.startsWith(PREFIX)) properties.put(name.substring(PREFIX.length()), value);
        });
    return Optional.ofNullable(urls == null ? properties.get("url") : urls)
        .map(given -> new RegistrySettings(given, properties));
  }

  List<String> urls() {
    return urls;
  }

  Optional<String> authorization() {
    return Optional.ofNullable(authorization);
  }

  Optional<SSLContext> tls() {
    return Optional.ofNullable(tls);
  }

  private void add(String address) {
    URI url;
    try {
      url = new URI(address);
    } catch (URISyntaxException malformed) {
      throw notAUrl();
    }
    if (url.getHost() == null
        || !List.of("http", "https").contains(String.valueOf(url.getScheme()))
        || url.getRawQuery() != null) {
      throw notAUrl();
    }
    if (url.getUserInfo() != null) logInAs(url.getUserInfo());
    String port = url.getPort() < 0 ? "" : ":" + url.getPort();
    urls.add(
        url.getScheme() + "://" + url.getHost() + port + url.getRawPath().replaceFirst("/+$", ""));
  }

  private void logInAs(String userAndPassword) {
    authorization = "Basic " + Base64.getEncoder().encodeToString(userAndPassword.getBytes(UTF_8));
  }

  private static SSLContext contextOf(Map<String, String> properties) {
    try (DefaultSslEngineFactory factory = new DefaultSslEngineFactory()) {
      factory.configure(new ConfigDef().withClientSslSupport().parse(properties));
      return factory.sslContext();
    } catch (KafkaException unusable) {
      throw invalid(
          "The ssl settings in --schema-registry-config cannot be used: "
              + KafkaClients.reasonOf(unusable));
    }
  }

  private static Refusal notAUrl() {
    return invalid("--schema-registry takes a URL such as http://registry:8081.");
  }

  private static Refusal invalid(String detail) {
    return new Refusal(ErrorCode.BAD_URL, detail);
  }
}
