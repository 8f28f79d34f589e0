package dev.sheaf.topology.shard.ingest;

import dev.sheaf.topology.log.CommandProgress;
import dev.sheaf.topology.log.Outbox;
import dev.sheaf.topology.log.SequencerCommand;
import dev.sheaf.topology.log.SequencerCommand.Enqueue;
import dev.sheaf.topology.log.SequencerCommand.Forward;
import dev.sheaf.topology.log.SequencerCommand.Gather;
import dev.sheaf.topology.log.SequencerCommand.Item;
import dev.sheaf.topology.log.SequencerCommand.Locate;
import dev.sheaf.topology.log.SequencerCommand.Reply;
import dev.sheaf.topology.log.SequencerCommand.Settle;
import dev.sheaf.topology.log.SequencerCommand.Unlock;
import dev.sheaf.topology.log.SequencerCommand.Write;
import dev.sheaf.topology.log.SourceCommand;
import dev.sheaf.topology.log.SourceCommand.Account;
import dev.sheaf.topology.log.SourceCommand.Bequeath;
import dev.sheaf.topology.log.SourceCommand.Change;
import dev.sheaf.topology.log.SourceCommand.Fetch;
import dev.sheaf.topology.log.SourceCommand.Fetched;
import dev.sheaf.topology.log.SourceCommand.Note;
import dev.sheaf.topology.log.SourceCommand.Origin;
import dev.sheaf.topology.log.SourceCommand.Place;
import dev.sheaf.topology.log.SourceCommand.Reach;
import dev.sheaf.topology.log.SourceCommand.ReaderStatus;
import dev.sheaf.topology.log.SourceCommand.Remark;
import dev.sheaf.topology.log.SourceCommand.Take;
import dev.sheaf.topology.log.SourceCommand.Unusable;
import dev.sheaf.topology.metadata.Flows;
import dev.sheaf.topology.shard.view.ViewBacklog;
import dev.sheaf.topology.shard.write.DocumentWriter;
import dev.sheaf.topology.statemachine.Turn;
import dev.sheaf.topology.store.CollectionMetadata;
import dev.sheaf.topology.store.KeyPrefix;
import dev.sheaf.topology.store.MachineState;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.bson.codecs.pojo.annotations.BsonProperty;
import org.jspecify.annotations.Nullable;

/**
 * Applies a source's commands on one shard. The records come from {@code SourceConsumer}, the
 * source's reader, and {@link SourceCommand} explains how each is taken exactly once.
 *
 * <p>A record reaches its document by one of three paths:
 *
 * <pre>
 * direct     reader -Take-&gt; owner
 * home       reader -Take-&gt; home -Place-&gt; owner
 * sequencer  reader -Enqueue-&gt; sequencer -Place or Write-&gt; owner
 *            reader -Take-&gt; home -Forward-&gt; sequencer -Write-&gt; owner
 * </pre>
 *
 * <ul>
 *   <li><b>Direct</b>, if the record cannot change a document's shard key. The shard that owns the
 *       key stores it at once ({@link SourceDocuments}).
 *   <li><b>Through the id's home shard</b>, if it can. The home is fixed by the id's hash, and
 *       knows where the old document is ({@link IdRouter}). If the key changes, the delete and the
 *       insert are staged and then released in one rekey round, so a read sees the document exactly
 *       once.
 *   <li><b>Through the {@link Sequencer}</b>, if records also need one order across shards. With a
 *       unique index, every record goes there. With only change events, the homes forward the
 *       records that change a key, and the later records of those ids.
 * </ul>
 *
 * <p>A record ends up stored, skipped as a repeat or as outdated, or rejected ({@link
 * RejectedRecords}). If a command follows a lost one, was routed by an old chunk map or must wait,
 * the shard notes it under {@link #UNTAKEN}, and the reader sends its records again.
 *
 * <p>All of this runs on the stream thread. Shards share no memory: each hop is a command that is
 * committed with the sender's state, so a failover neither loses nor repeats one.
 */
public final class ShardIngest {
  /**
   * The key that holds the log offset of the last command whose records the reader must send again.
   */
  public static final byte[] UNTAKEN = KeyPrefix.UNTAKEN.key().build();

  /**
   * The ledger of a source partition that was read up to {@code through}, except for {@code
   * skipped} offsets.
   *
   * @param reach no shard has taken a record past this
   * @param lostFrom the first offset that the partition lost after it was read
   */
  public record Ledger(
      @BsonProperty("through") long through,
      @BsonProperty("skipped") long skipped,
      @BsonProperty("reach") @Nullable Reach reach,
      @BsonProperty("lostFrom") @Nullable Long lostFrom,
      @BsonProperty("condition") @Nullable ReaderStatus condition) {
    private Ledger withNewsOf(Account account) {
      Reach told = account.reach();
      boolean isFurther = told != null && (reach == null || told.through() >= reach.through());
      return new Ledger(
          through,
          skipped,
          isFurther ? told : reach,
          lostFrom == null ? account.lostFrom() : lostFrom,
          condition);
    }
  }

  public static byte[] ledgerKey(int lineage, Origin origin) {
    return SourcePositions.keyOf(KeyPrefix.LEDGER, lineage, origin).build();
  }

  private final MachineState state;
  private final Outbox outbox;
  private final IdDirectory directory;
  private final RejectedRecords rejections;
  private final SourceDocuments documents;
  private final Turn turn;
  private final IdRouter router;
  private final ViewBacklog backlog;
  private final Sequencer sequencer;
  private final SequencerParticipant participant;

  public ShardIngest(
      int shard, MachineState state, Outbox outbox, DocumentWriter edits, Turn turn) {
    this.turn = turn;
    this.state = state;
    this.outbox = outbox;
    this.directory = new IdDirectory(state);
    this.rejections = new RejectedRecords(state, turn);
    this.documents = new SourceDocuments(shard, state, outbox, edits, turn);
    this.backlog = edits.backlog();
    this.router = new IdRouter(shard, state, outbox, edits, turn);
    this.sequencer = new Sequencer(shard, state, outbox, edits, turn);
    this.participant = new SequencerParticipant(shard, state, turn);
  }

  public void apply(SourceCommand command, long offset) {
    CollectionMetadata metadata = state.collection(command.collection());
    boolean isTaken = true;
    if (metadata == null) {
      isTaken = !(command instanceof Take || command instanceof Account);
    } else if (command instanceof SourceCommand.Remember remember) {
      documents.remember(metadata, remember);
    } else if (command instanceof Take take) {
      isTaken = take(metadata, take, offset);
    } else if (command instanceof Account account) {
      isTaken = account(metadata, account);
    } else if (command instanceof Place place) {
      documents.place(metadata, place);
    } else if (command instanceof Fetch fetch) {
      outbox.send(
          fetch.home(), new Fetched(fetch.origin(), fetch.offset(), state.get(fetch.storedKey())));
    } else if (command instanceof Fetched fetched) {
      router.keep(metadata, fetched);
    } else if (command instanceof Bequeath carriedColumns) {
      CarriedColumns.keep(state, carriedColumns, turn);
    } else if (command instanceof Remark remark) {
      byte[] key = ledgerKey(metadata.entry().lineage(), remark.origin());
      state
          .read(key, Ledger.class)
          .ifPresent(
              ledger ->
                  state.write(
                      key,
                      new Ledger(
                          ledger.through(),
                          ledger.skipped(),
                          ledger.reach(),
                          ledger.lostFrom(),
                          remark.condition())));
    } else {
      directory.take((Note) command);
    }
    if (!isTaken) state.write(UNTAKEN, new MachineState.StoredCount(offset));
  }

  public void apply(SequencerCommand command, long offset) {
    CollectionMetadata metadata = state.collection(command.collection());
    if (command instanceof Enqueue enqueue) {
      if (metadata == null || !enqueue(metadata, enqueue.take())) {
        state.write(UNTAKEN, new MachineState.StoredCount(offset));
      }
    } else if (metadata != null) {
      apply(metadata, command, offset);
    }
  }

  private void apply(CollectionMetadata metadata, SequencerCommand command, long offset) {
    int asker = metadata.entry().sequencer();
    if (command instanceof Forward forward) {
      sequencer.add(metadata, new Sequencer.WaitingEntry(forward.origin(), true, forward.items()));
    } else if (command instanceof Reply reply) {
      sequencer.take(metadata, reply);
    } else if (command instanceof Locate locate) {
      outbox.send(asker, router.locate(metadata, locate, offset));
    } else if (command instanceof Gather gather) {
      outbox.send(asker, participant.gather(metadata, gather));
    } else if (command instanceof Write write) {
      documents.write(metadata, write);
    } else if (command instanceof Unlock unlock) {
      documents.noteSeen(metadata, unlock.relays());
      outbox.send(asker, participant.unlock(unlock));
    } else {
      ((Settle) command).ids().forEach(id -> directory.settle(metadata.id(), id));
    }
  }

  private boolean enqueue(CollectionMetadata metadata, Take take) {
    long taken = SourcePositions.taken(state, metadata, KeyPrefix.ENQUEUED, take.origin());
    if (!metadata.entry().isSequenced() || !follows(metadata, take, taken)) return false;
    if (take.through() <= taken) return true;
    if (mustWait(metadata, take)) return false;
    SourcePositions.note(state, metadata, KeyPrefix.ENQUEUED, take.origin(), take.through());
    List<Item> items =
        Stream.concat(
                take.direct().stream().map(change -> new Item(change, false, null, List.of())),
                take.tracked().stream().map(change -> new Item(change, true, null, List.of())))
            .filter(item -> item.change().offset() >= taken)
            .sorted(Comparator.comparingLong(item -> item.change().offset()))
            .toList();
    sequencer.add(metadata, new Sequencer.WaitingEntry(take.origin(), false, items));
    return true;
  }

  private static boolean follows(CollectionMetadata metadata, Take take, long taken) {
    return take.origin().isCurrentIn(metadata.entry())
        && take.version() == metadata.layout().chunks().version()
        && take.previous() <= taken;
  }

  private boolean mustWait(CollectionMetadata metadata, Take take) {
    return isPastLimit(metadata, take.origin(), take.through()) || backlog.holdsUp(metadata);
  }

  private boolean take(CollectionMetadata metadata, Take take, long offset) {
    Origin origin = take.origin();
    long taken = SourcePositions.taken(state, metadata, KeyPrefix.TAKEN, origin);
    if (!turn.isFirst()) return storeDirect(metadata, take, turn.resumed().items(), taken);
    if (!follows(metadata, take, taken)) return false;
    if (take.through() <= taken) return true;
    if (mustWait(metadata, take) || (metadata.entry().isSequenced() && turn.isSecondLevel())) {
      return false;
    }
    List<Change> tracked =
        take.tracked().stream().filter(change -> change.offset() >= taken).toList();
    long through = router.route(metadata, origin, tracked, offset).orElse(take.through());
    SourcePositions.note(state, metadata, KeyPrefix.TAKEN, origin, through);
    int repeated = (int) take.direct().stream().filter(change -> change.offset() < taken).count();
    return storeDirect(metadata, take, repeated, through);
  }

  /**
   * Stores the records that this shard owns. Returns true if the command is taken whole or has
   * paused.
   */
  private boolean storeDirect(CollectionMetadata metadata, Take take, int first, long through) {
    List<Change> direct = take.direct();
    for (int index = first;
        index < direct.size() && direct.get(index).offset() < through;
        index++) {
      if (index > first && turn.shouldPause()) {
        turn.pause(CommandProgress.after(index));
        return true;
      }
      documents.apply(metadata, take.origin(), direct.get(index));
    }
    return through == take.through();
  }

  private static boolean isPastLimit(CollectionMetadata metadata, Origin origin, long through) {
    return through > metadata.entry().sourceLimit(origin.topicId(), origin.partition());
  }

  private boolean account(CollectionMetadata metadata, Account account) {
    if (!account.origin().isCurrentIn(metadata.entry())) return false;
    byte[] key = ledgerKey(metadata.entry().lineage(), account.origin());
    Optional<Ledger> stored = state.read(key, Ledger.class);
    if (account.previous() > stored.map(Ledger::through).orElse(0L)
        || isPastLimit(metadata, account.origin(), account.through())) {
      // Store the reach anyway, because other shards may still take the records.
      stored.ifPresent(ledger -> state.write(key, ledger.withNewsOf(account)));
      return false;
    }
    long floor = metadata.entry().floorOf(account.origin().topicId(), account.origin().partition());
    Ledger before =
        stored.orElse(new Ledger(floor > 0 ? floor : account.from(), 0, null, null, null));
    for (Unusable record : account.unusable()) {
      if (record.offset() >= before.through()) rejections.add(metadata, account.origin(), record);
    }
    long gap =
        Flows.Reading.isRetry(account.origin().topicId())
            ? 0
            : Math.max(0, account.from() - before.through());
    long through = Math.max(before.through(), account.through());
    Ledger after =
        new Ledger(
            through, before.skipped() + gap, before.reach(), before.lostFrom(), before.condition());
    state.write(key, after.withNewsOf(account));
    return true;
  }
}
