package dev.sheaf.topology.balance;

import java.util.List;

/** One move: chunks of one donor, for one recipient. */
record Shift(int from, int to, List<Piece> pieces) {}
