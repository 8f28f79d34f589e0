package dev.sheaf.api.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.sheaf.engine.Refusal;
import java.io.IOException;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a keys file holds. */
final class ApiKeys {
  /** A comment, which JSON lacks but people write to disable an entry; or a flat object. */
  private static final Pattern COMMENT_OR_ENTRY =
      Pattern.compile(
          "//.*|#.*|(?s:/\\*.*?\\*/)|(?<entry>\\{(?:[^{}\"]|\"(?:[^\"\\\\\\n]|\\\\.)*+\")*+})");

  private static final ObjectMapper JSON =
      JsonMapper.builder()
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .build();

  /** An entry as the file spells it. */
  private record FileEntry(
      String name,
      String role,
      String sha256,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<String> collections,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String scram) {
    static FileEntry of(ApiKey key) {
      return new FileEntry(
          key.name(),
          key.role().toString(),
          key.sha256(),
          key.scope().isAll() ? null : key.scope().patterns(),
          key.scram() == null ? null : key.scram().text());
    }

    ApiKey toKey() {
      return new ApiKey(
          name,
          ApiKey.roleNamed(role),
          sha256.toLowerCase(Locale.ROOT),
          collections == null ? CollectionScope.ALL : new CollectionScope(collections),
          scram == null ? null : new ScramVerifier(scram));
    }
  }

  private final Map<String, ApiKey> byDigest = new LinkedHashMap<>();

  private ApiKeys() {}

  /** An empty file holds no keys. People make one to set its permissions before they add a key. */
  ApiKeys(byte[] json) {
    if (new String(json, UTF_8).isBlank()) return;
    for (JsonNode entry : entries(json)) {
      try {
        add(keyOf(entry));
      } catch (Refusal bad) {
        throw ApiKey.bad("Entry %d: %s".formatted(byDigest.size() + 1, bad.detail()));
      }
    }
  }

  /** It compares digests, so its timing gives no key away. */
  Optional<ApiKey> find(String secret) {
    return Optional.ofNullable(byDigest.get(Secrets.sha256(secret)));
  }

  Collection<ApiKey> all() {
    return byDigest.values();
  }

  /**
   * The keys whose entries are still there, whole and unchanged, in a file that is malformed
   * elsewhere.
   */
  ApiKeys stillIn(byte[] malformed) {
    ApiKeys kept = new ApiKeys();
    Matcher found = COMMENT_OR_ENTRY.matcher(new String(malformed, UTF_8));
    while (found.find()) {
      Optional.ofNullable(found.group("entry"))
          .flatMap(ApiKeys::keyIn)
          .filter(key -> key.equals(byDigest.get(key.sha256())))
          .ifPresent(key -> kept.byDigest.put(key.sha256(), key));
    }
    return kept;
  }

  /** Returns whether any key had the name. */
  boolean remove(String name) {
    return byDigest.values().removeIf(key -> key.name().equals(name));
  }

  void add(ApiKey key) {
    if (byDigest.putIfAbsent(key.sha256(), key) != null) {
      throw ApiKey.bad("An earlier entry has the same digest. Keep one.");
    }
  }

  /** One key a line. */
  byte[] toJson() {
    return byDigest.values().stream()
        .map(key -> JSON.valueToTree(FileEntry.of(key)).toString())
        .collect(Collectors.joining(",\n  ", "[\n  ", "\n]\n"))
        .getBytes(UTF_8);
  }

  private static Optional<ApiKey> keyIn(String entry) {
    try {
      return Optional.of(keyOf(JSON.readTree(entry)));
    } catch (JsonProcessingException | Refusal broken) {
      return Optional.empty();
    }
  }

  /** No message here is Jackson's own, which would quote the text, and that might be a key. */
  private static ApiKey keyOf(JsonNode entry) {
    String expected =
        "It must be an object of just the strings 'name', 'role' and 'sha256', and perhaps 'collections' and 'scram'.";
    JsonNode scope = entry.path("collections");
    if (!Stream.of("name", "role", "sha256").allMatch(field -> entry.path(field).isTextual())
        || !(scope.isMissingNode()
            || (scope.isArray() && scope.valueStream().allMatch(JsonNode::isTextual)))) {
      throw ApiKey.bad(expected);
    }
    try {
      return JSON.treeToValue(entry, FileEntry.class).toKey();
    } catch (JsonProcessingException otherFields) {
      throw ApiKey.bad(expected);
    }
  }

  private static JsonNode entries(byte[] json) {
    String expected = "It must be a JSON array of {\"name\", \"role\", \"sha256\"} in UTF-8.";
    try {
      JsonNode entries = JSON.readTree(json);
      if (entries.isArray()) return entries;
    } catch (IOException malformed) {
      if (malformed instanceof JsonProcessingException located && located.getLocation() != null) {
        JsonLocation where = located.getLocation();
        throw ApiKey.bad(
            "Line %d, column %d: %s".formatted(where.getLineNr(), where.getColumnNr(), expected));
      }
    }
    throw ApiKey.bad(expected);
  }
}
