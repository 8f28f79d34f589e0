package dev.sheaf.api.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.api.Client.HttpReply;
import dev.sheaf.api.Shared;
import dev.sheaf.api.TestCluster;
import dev.sheaf.api.wire.WireMessage;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Runs each fuzz target on its seeds and its past findings. {@link Fuzzing} looks for more. */
@ExtendWith(Shared.class)
class FuzzSeedsTest {
  private static Subject subject;

  @BeforeAll
  static void fill(TestCluster cluster) {
    subject = new Subject(cluster);
  }

  @Test
  void json() {
    Seeds.of(JsonTarget.class).forEach(JsonTarget::fuzzerTestOneInput);
  }

  @Test
  void keys() {
    Seeds.of(KeyTarget.class).forEach(KeyTarget::fuzzerTestOneInput);
  }

  @Test
  void commands() {
    Seeds.of(CommandTarget.class).forEach(CommandTarget::fuzzerTestOneInput);
  }

  @Test
  void messages() {
    assertThat(new WireMessage(MessageTarget.sample()).command())
        .containsKeys("insert", "documents");
    Seeds.of(MessageTarget.class).forEach(MessageTarget::fuzzerTestOneInput);
  }

  @Test
  void wireCommands(TestCluster cluster) {
    try (WireTarget target = new WireTarget(cluster)) {
      assertThat(WireTarget.COMMANDS)
          .allSatisfy(
              line ->
                  assertThat(target.send(SeedLines.parse(line).asDocument()))
                      .doesNotContainKey("writeErrors"));
      Seeds.of(WireTarget.class).forEach(target::run);
    }
  }

  @Test
  void cursors() {
    Seeds.of(CursorTarget.class).forEach(new CursorTarget(subject)::run);
  }

  @Test
  void requests() {
    Seeds.of(RequestTarget.class).forEach(input -> RequestTarget.run(subject, input));
  }

  /** Otherwise the fuzzer would try nothing but the way to one refusal. */
  @Test
  void theRequestsThatItStartsFromAreServed() {
    assertThat(RequestTarget.REQUESTS)
        .allSatisfy(
            line -> {
              String[] request = line.split(" ", 2);
              HttpReply reply = subject.tryOut(request[0], request[1]);
              assertThat(reply.status()).as(reply.text()).isIn(200, 201);
            });
  }
}
