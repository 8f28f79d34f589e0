package dev.sheaf.api.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class WriteBacklogTest {
  private final AtomicLong nanos = new AtomicLong();
  private double load = 1;
  private final WriteBacklog backlog = new WriteBacklog(nanos::get, () -> load);

  /** Tries a write after so many others have been under way for so long. */
  private String behind(int others, long waited) {
    Supplier<String> write = () -> behind(others - 1, waited);
    if (others > 0) return backlog.admit(write);
    nanos.addAndGet(waited);
    return backlog.admit(() -> "written");
  }

  @Test
  void onlyManyLateWritesOnABusyMachineRefuseANewOne() {
    assertThatThrownBy(() -> behind(WriteBacklog.MOST_LATE, WriteBacklog.LATE_NANOS))
        .hasMessageContaining("overloaded");
    assertThat(behind(WriteBacklog.MOST_LATE - 1, WriteBacklog.LATE_NANOS)).isEqualTo("written");
    assertThat(behind(200, WriteBacklog.LATE_NANOS - 1)).isEqualTo("written");
    load = 0.5;
    assertThat(behind(200, WriteBacklog.LATE_NANOS)).isEqualTo("written");
  }
}
