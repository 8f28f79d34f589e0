package dev.sheaf.api.cli;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sheaf.api.access.ApiKey;
import dev.sheaf.api.access.CollectionScope;
import dev.sheaf.api.access.KeyFile;
import dev.sheaf.api.access.Role;
import java.io.IOException;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The keys file, the command that writes it, and the flags that guard an instance. */
class AccessFlagsTest {
  /** The digest of "abc", from the standard's examples. */
  private static final String ABC =
      "BA7816BF8F01CFEA414140DE5DAE2223B00361A396177A9CB410FF61F20015AD";

  @TempDir Path folder;

  private Path file() {
    return folder.resolve("keys.json");
  }

  private CommandRun key(Object... arguments) {
    return CommandRun.of(
        Stream.concat(Stream.of("key", "--keys", file()), Stream.of(arguments)).toArray());
  }

  /** Should the flags pass, the port ends the command. */
  private static String refused(Object... flags) throws IOException {
    try (ServerSocket taken = SheafProcess.takePort()) {
      Stream<Object> serve = Stream.of("serve", "--port", taken.getLocalPort());
      return CommandRun.of(Stream.concat(serve, Stream.of(flags)).toArray()).complaint();
    }
  }

  @ParameterizedTest
  @CsvSource({"--shards, --cluster-secret", "--shards, --cluster-secrte", "--insecure, --clustre"})
  void aUsageMessageQuotesNoFlagsValue(String before, String flag) throws IOException {
    assertThat(refused(before, flag + "=open' sesame"))
        .contains(flag + "'")
        .doesNotContain("open", "sesame");
  }

  @Test
  void aKeyIsPrintedOnceAndOnlyItsDigestIsKept() throws IOException {
    String first = key("ann \"A\"", "--role", "read").succeeded().out().strip();
    String second = key("bo", "--role", "admin").succeeded().out().strip();
    KeyFile keys = new KeyFile(file());

    assertThat(Files.readString(file())).doesNotContain(first, second);
    assertThat(keys.find(first).map(ApiKey::name)).contains("ann \"A\"");
    assertThat(keys.find(second).map(ApiKey::role)).contains(Role.ADMIN);

    key("bo", "--revoke").succeeded();
    keys.refresh();
    assertThat(keys.find(first)).isPresent();
    assertThat(keys.find(second)).isEmpty();
  }

  @Test
  void aMistakenKeyCommandLeavesTheFileAlone() throws IOException {
    assertThat(key("bo", "--revoke").complaint()).contains("no such file");
    assertThat(file()).doesNotExist();
    key("bo", "--role", "read").succeeded();
    String before = Files.readString(file());

    assertThat(key("bo", "--role", "admin").complaint()).contains("already has");
    assertThat(key("cy", "--role", "anyone").complaint()).contains("read, write or admin");
    assertThat(key("cy").complaint()).contains("--role");
    assertThat(key("cy", "--revoke").complaint()).contains("no key named");
    assertThat(file()).hasContent(before);

    Files.writeString(file(), "notes");
    assertThat(key("cy", "--role", "read").complaint()).contains("not added", "not a keys file");
    assertThat(key("bo", "--revoke").complaint()).contains("'bo' was not revoked", "Line 1");
    assertThat(file()).hasContent("notes");
  }

  @Test
  void aFileWrittenByHandIsRead() throws IOException {
    String json = "\uFEFF[\r\n{'name': 'é', 'role': 'write', 'sha256': '%s'}\r\n]".formatted(ABC);
    KeyFile keys = new KeyFile(Files.writeString(file(), json.replace('\'', '"')));
    assertThat(keys.find("abc").map(ApiKey::role)).contains(Role.WRITE);
    assertThat(keys.find(ABC)).isEmpty();
  }

  /** Each edit is meant to take ann's rights away, and spoils the file. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          \\{"name":"ann"[^}]*}   | ''
          (\\{"name":"ann")       | // $1
          (\\{"name":"ann")       | '# $1'
          (\\{"name":"ann"[^}]*}) | /* $1 */
          "admin"                | "raed"
          "admin"                | "read
          "admin",(.*),          | "read",$1
          "admin"                | "admin", "revoked": true
          """)
  void aBrokenEditEndsTheKeyThatItTouchedAndNoOther(String from, String to) throws IOException {
    String ann = KeyFile.addTo(file(), "ann", Role.ADMIN, CollectionScope.ALL);
    String bo = KeyFile.addTo(file(), "bo {#1}", Role.READ, CollectionScope.ALL);
    KeyFile keys = new KeyFile(file());
    String sound = Files.readString(file());

    Files.writeString(file(), sound.replaceFirst(from, to));
    keys.refresh();
    keys.refresh();
    assertThat(keys.find(ann)).isEmpty();
    assertThat(keys.find(bo)).isPresent();
    assertThat(keys.fault()).get().asString().contains("not a keys file");

    Files.writeString(file(), sound);
    keys.refresh();
    assertThat(keys.find(ann)).isPresent();
    assertThat(keys.fault()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aFileThatStaysGoneOrEmptyEndsAllKeys(boolean gone) throws IOException {
    String ann = KeyFile.addTo(file(), "ann", Role.ADMIN, CollectionScope.ALL);
    KeyFile keys = new KeyFile(file());

    Files.delete(file());
    if (!gone) Files.createFile(file());
    keys.refresh();
    assertThat(keys.find(ann)).as("an editor may be saving it").isPresent();

    keys.refresh();
    assertThat(keys.find(ann)).isEmpty();
    assertThat(keys.fault().isPresent()).isEqualTo(gone);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          hunter2 | Line 1
          {"hunter2": "admin"} | JSON array
          ["hunter2"] | Entry 1
          [{"name": "a", "role": "read", "sha256": "hunter2"}] | 64 hex digits
          [{"name": "a", "role": "read", "key": "hunter2"}] | sha256
          [{"name": "a", "role": "hunter2", "sha256": "%1$s"}] | read, write or admin
          [{"name": "a", "role": "read", "sha256": "%1$s"}, {"name": "b", "role": "admin", "sha256": "%1$s"}] | Entry 2
          """)
  void aBadKeysFileIsRefusedWithoutBeingQuoted(String json, String cause) throws IOException {
    Files.writeString(file(), json.formatted(ABC));

    assertThat(refused("--keys", file())).contains("keys.json", cause).doesNotContain("hunter2");
  }

  @Test
  void anOpenAddressNeedsBothKeysAndASecret() throws IOException {
    BindFlags bind = new BindFlags();
    bind.bind = "0.0.0.0";
    AccessFlags access = new AccessFlags();
    access.secret = "a secret";
    assertThatThrownBy(() -> bind.address(access)).hasMessageContainingAll("--keys", "--insecure");
    access.secret = null;
    access.keys = Files.writeString(file(), "[]");
    assertThatThrownBy(() -> bind.address(access)).hasMessageContaining("--cluster-secret");
    assertThat(access.read(folder).secret())
        .as("keys alone close the instances' routes")
        .isNotNull();

    access.secret = "a secret";
    assertThat(bind.address(access)).isEqualTo("0.0.0.0");
    assertThat(bind.embeddedBrokerAddress()).isEqualTo("127.0.0.1");

    bind.insecure = true;
    assertThat(bind.address(new AccessFlags())).isEqualTo("0.0.0.0");
    assertThat(bind.embeddedBrokerAddress()).isEqualTo("0.0.0.0");
  }

  @Test
  void anInstanceThatWorksAloneKeepsASecretOfItsOwnAcrossRestarts() throws IOException {
    AccessFlags flags = new AccessFlags();
    flags.keys = Files.writeString(file(), "[]");
    Path data = folder.resolve("data");
    String proof = requireNonNull(flags.read(data).secret()).authorization();

    assertThat(requireNonNull(flags.read(data).secret()).isProvedBy(proof)).isTrue();
    assertThat(requireNonNull(flags.read(folder).secret()).isProvedBy(proof)).isFalse();
    assertThat(Files.getPosixFilePermissions(data.resolve("secret")))
        .isEqualTo(PosixFilePermissions.fromString("rw-------"));
  }

  @Test
  void halfAGuardIsRefused() throws IOException {
    assertThat(refused("--keys", file())).contains("no such file");
    assertThat(refused("--cluster-secret", " ")).contains("empty");
    assertThat(refused("--tls-cert", file())).contains("--tls-key");
    assertThat(refused("--advertise", "https://localhost")).contains("--tls-cert");
  }

  @Test
  void noSecretIsPrinted() throws IOException {
    CommandRun help =
        CommandRun.in(Map.of("SHEAF_CLUSTER_SECRET", "hunter2"), "serve", "--help").succeeded();

    assertThat(help.out()).contains("--cluster-secret").doesNotContain("hunter2");
    assertThat(refused("--tls-cert=-----BEGIN hunter2", "--tls-key", "k"))
        .doesNotContain("hunter2");
  }
}
