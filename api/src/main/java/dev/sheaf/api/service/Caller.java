package dev.sheaf.api.service;

import dev.sheaf.api.access.CollectionScope;
import dev.sheaf.api.access.Role;
import dev.sheaf.api.service.Authenticator.Identity;
import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.MemoryPool;
import dev.sheaf.engine.limit.WaitingClient;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.topology.kafka.Deadlines;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.bson.BsonString;
import org.jspecify.annotations.Nullable;

/**
 * One request that has been admitted: who made it, its place in a lane, the memory that it holds,
 * and the work to stop if its client goes or loses its key. Its own thread uses it and closes it;
 * any thread may cancel it.
 */
public final class Caller implements WaitingClient, AutoCloseable {
  /** A request may hold this much without a reservation, since the number of requests bounds it. */
  public static final int FREE_BYTES = 64 << 10;

  /** The longest that a request waits for memory. */
  public static final long MAX_WAIT_MILLIS = 20_000;

  /** What a front door does for a request that is under way. */
  public interface ClientConnection {
    /** From now on, cancels the work if the client disconnects. */
    void watch(Deadline work);

    /**
     * Ends any wait for the client. Another thread calls it, again and again until the request has
     * ended.
     */
    void abort();
  }

  private final Identity identity;
  private final Role admittedAs;
  private final ClientConnection connection;
  private final MemoryPool pool;
  private final MemoryPool.Reservation memory;
  private final Consumer<Caller> onClose;
  private final Set<String> reached = ConcurrentHashMap.newKeySet();
  private final List<Deadline> work = new CopyOnWriteArrayList<>();
  private @Nullable Deadline presence;

  Caller(
      Identity identity,
      Role admittedAs,
      ClientConnection connection,
      MemoryPool pool,
      Consumer<Caller> onClose) {
    this.identity = identity;
    this.admittedAs = admittedAs;
    this.connection = connection;
    this.pool = pool;
    this.memory = pool.reservation();
    this.onClose = onClose;
  }

  /** For what concerns no collection, or is then limited to the scope that this gives. */
  CollectionScope require(Role needed) {
    return identity.require(needed);
  }

  void require(Role needed, String collection) {
    CollectionScope scope = identity.require(needed);
    if (!scope.reaches(collection)) {
      throw outOfReach("the collection " + Excerpt.of(new BsonString(collection)));
    }
    reached.add(collection);
  }

  /** For what changes the whole cluster. */
  void requireAll(Role needed) {
    if (!identity.require(needed).isAll()) throw outOfReach("the whole cluster");
  }

  static Refusal outOfReach(String what) {
    return new Refusal(
        ErrorCode.OUT_OF_REACH,
        "This key is limited to some collections, and does not reach %s.".formatted(what));
  }

  /** Stops the request if its key no longer allows it. */
  void recheck() {
    try {
      identity.require(admittedAs);
      reached.forEach(collection -> require(admittedAs, collection));
    } catch (Refusal revoked) {
      connection.abort();
      work.forEach(Deadline::cancel);
    }
  }

  @Override
  public void started(Deadline deadline) {
    work.add(deadline);
    connection.watch(deadline);
  }

  /** Gives a timeout to the work that has none of its own, such as a write of many documents. */
  public void limitTo(long millis) {
    presence = Deadlines.in(millis);
    started(presence);
  }

  @Override
  public Deadline presence() {
    if (presence == null) presence = WaitingClient.super.presence();
    return presence;
  }

  /** Whether a request of this size could ever be served, once others have finished. */
  public boolean couldHold(long bytes) {
    return bytes <= pool.limitBytes();
  }

  /** Waits until the request may hold this much in all. Refuses if that takes too long. */
  public void reserve(long bytes) {
    if (!hold(bytes, MAX_WAIT_MILLIS)) throw memoryBusy();
  }

  @Override
  public boolean takeRoom(long bytes) {
    return hold(bytes, 0);
  }

  @Override
  public void makeRoom(long bytes, Deadline deadline) {
    if (!hold(bytes, Math.min(deadline.remainingMillis(), MAX_WAIT_MILLIS))) throw memoryBusy();
  }

  @Override
  public void close() {
    memory.close();
    onClose.accept(this);
  }

  public static Refusal memoryBusy() {
    return new Refusal(
        ErrorCode.MEMORY_BUSY,
        "Too many large requests are under way on this instance. Try again shortly.");
  }

  private boolean hold(long bytes, long patienceMillis) {
    long wanted = Math.min(bytes, pool.limitBytes());
    if (bytes <= FREE_BYTES || wanted <= memory.bytes()) return true;
    // Let go first: two requests that each waited for more while holding some could deadlock.
    memory.close();
    return memory.awaitGrow(wanted, patienceMillis);
  }
}
