package dev.sheaf.api.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.Heap;
import dev.sheaf.engine.value.DocumentLimit;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What an instance with a tiny heap lets in. */
class BodiesTest {
  private static final Heap HEAP = new Heap(8 << 20);

  private final AtomicLong nanos = new AtomicLong();
  private final Bodies bodies =
      new Bodies(
          new HttpSettings("", 0, null, Set.of(), 1, 64 << 20, DocumentLimit.HIGHEST),
          HEAP,
          nanos::get);

  private Bodies.Body read(String text) {
    Bodies.Body body = bodies.open();
    body.read(new ByteArrayInputStream(text.getBytes(UTF_8)), text.length());
    return body;
  }

  @ParameterizedTest
  @ValueSource(longs = {2 << 20, -1})
  void aBodyPastTheHeapsShareIsRefused(long declared) {
    try (Bodies.Body body = bodies.open()) {
      assertThatThrownBy(() -> body.read(new ByteArrayInputStream(new byte[2 << 20]), declared))
          .hasMessageContainingAll("heap of 8 MiB", "-Xmx");
    }
  }

  @Test
  void aBodyIsJudgedByWhatItWouldBecome() {
    String items = "1,".repeat(15_000);
    try (Bodies.Body text = read("{\"a\": \"\\\"" + items + "1\"}")) {
      assertThat(text.asObject()).containsKey("a");
    }
    try (Bodies.Body array = read("{\"a\": [" + items + "1]}")) {
      assertThatThrownBy(array::asObject).hasMessageContaining("heap");
      assertThat(array.takeDocuments()).hasSize(1);
    }
    try (Bodies.Body lines = read("{\"a\n" + "{}\n".repeat(30_000))) {
      assertThatThrownBy(lines::takeDocuments).hasMessageContaining("heap");
    }
  }

  @Test
  void whatOneRequestHoldsAnotherMustWaitFor() {
    Deadline passed = Deadline.after(0, nanos::get);
    try (Bodies.Body second = bodies.open()) {
      try (Bodies.Body first = read("{}\n".repeat(4000))) {
        first.takeDocuments();
        Refusal busy =
            catchThrowableOfType(Refusal.class, () -> second.makeRoomForAnswer(1 << 20, passed));
        assertThat(busy.kind()).isEqualTo(Refusal.Kind.BUSY);
      }
      second.makeRoomForAnswer(16 << 20, passed);
    }
  }

  @Test
  void aTrickleIsCutOff() {
    InputStream trickle =
        new ByteArrayInputStream(new byte[1000]) {
          @Override
          public synchronized int read(byte[] into, int offset, int length) {
            nanos.addAndGet(TimeUnit.SECONDS.toNanos(1));
            return super.read(into, offset, 1);
          }
        };

    try (Bodies.Body body = bodies.open()) {
      assertThatThrownBy(() -> body.read(trickle, 1000)).hasMessageContaining("too slowly");
    }
  }
}
