package dev.sheaf.bench.chaos;

/** The ways in which a run breaks its cluster. */
public enum FaultKind {
  KILL,
  STOP,
  PAUSE,
  LOSE_DISK,
  LOSE_ALL_DISKS,
  DAMAGE_SEGMENTS,
  KILL_BROKER,
  PAUSE_BROKER,
  CUT_KAFKA,
  CUT_PEERS,
  CUT_BROKER,
  ISOLATE,
  SKEW_CLOCK
}
