package dev.sheaf.api.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class OverloadTest {
  private final AtomicLong nanos = new AtomicLong();
  private double load = 1;
  private final Overload overload = new Overload(nanos::get, () -> load);

  /** Tries a write after so many others have been under way for so long. */
  private String behind(int others, long waited) {
    Supplier<String> write = () -> behind(others - 1, waited);
    if (others > 0) return overload.write(write);
    nanos.addAndGet(waited);
    return overload.write(() -> "written");
  }

  @Test
  void onlyManyLateWritesOnABusyMachineRefuseANewOne() {
    assertThatThrownBy(() -> behind(Overload.MOST_LATE, Overload.LATE_NANOS))
        .hasMessageContaining("overloaded");
    assertThat(behind(Overload.MOST_LATE - 1, Overload.LATE_NANOS)).isEqualTo("written");
    assertThat(behind(200, Overload.LATE_NANOS - 1)).isEqualTo("written");
    load = 0.5;
    assertThat(behind(200, Overload.LATE_NANOS)).isEqualTo("written");
  }

  private String readBeside(int lateWrites, int reads) {
    if (lateWrites > 0) return overload.write(() -> readBeside(lateWrites - 1, reads));
    nanos.addAndGet(Overload.LATE_NANOS);
    return overload.read(() -> reads > 0 ? readBeside(0, reads - 1) : "read");
  }

  @Test
  void lateWritesOnABusyMachineLeaveRoomForOnlyAFewReads() {
    int most = Overload.MOST_READS_BESIDE_LATE;
    assertThatThrownBy(() -> readBeside(Overload.FEW_LATE, most))
        .hasMessageContaining("overloaded");
    assertThat(readBeside(Overload.FEW_LATE, most - 1)).isEqualTo("read");
    assertThat(readBeside(Overload.FEW_LATE - 1, 100)).isEqualTo("read");
    load = 0.5;
    assertThat(readBeside(Overload.FEW_LATE, 100)).isEqualTo("read");
  }
}
