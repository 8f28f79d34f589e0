package dev.sheaf.topology.survey;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sheaf.engine.Refusal;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class CanvassReplyTest {
  /** Sends the answer once there has been a heartbeat, and reads it. */
  private static Subject afterAHeartbeat(Supplier<Subject> answer) throws IOException {
    ByteArrayOutputStream wire = new ByteArrayOutputStream();
    new CanvassReply(wire)
        .send(
            asker -> {
              while (wire.size() == 0) asker.check();
              return answer.get();
            });
    return CanvassReply.read(new ByteArrayInputStream(wire.toByteArray()), Subject.class);
  }

  @Test
  void anAnswerOrARefusalMayFollowHeartbeats() throws IOException {
    assertThat(afterAHeartbeat(() -> new Subject(1, 2))).isEqualTo(new Subject(1, 2));
    assertThatThrownBy(
            () ->
                afterAHeartbeat(
                    () -> {
                      throw Refusal.badRequest("late", "Too late.");
                    }))
        .isInstanceOfSatisfying(Refusal.class, it -> assertThat(it.code()).isEqualTo("late"));
  }

  @Test
  void endlessWorkEndsOnceItsAskerHasGone() throws IOException {
    OutputStream gone = OutputStream.nullOutputStream();
    gone.close();
    CanvassReply reply = new CanvassReply(gone);

    assertThatThrownBy(
            () ->
                reply.send(
                    asker -> {
                      while (true) asker.check();
                    }))
        .isInstanceOf(IOException.class);
  }
}
