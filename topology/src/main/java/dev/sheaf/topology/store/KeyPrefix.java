package dev.sheaf.topology.store;

import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.view.RowStore;
import java.util.BitSet;

/**
 * The first byte of each kind of key in a store, apart from the engine's documents ({@code D}),
 * index entries ({@code i}) and columns ({@code s}). Each local copy derives the keys with
 * lowercase prefixes for itself. All other keys are in the changelog.
 *
 * <p>"Per" names what follows the prefix in a key. A lineage is a collection's first id, which it
 * keeps through reshards.
 */
public enum KeyPrefix {
  /** The last command applied. */
  APPLIED('A'),
  /** When an operator last accepted a damaged changelog. Copies older than that are rebuilt. */
  RESET('!'),
  /** Present while the shard's owner may acknowledge writes before they are committed. */
  AHEAD('_'),
  /** Per recipient shard: the sequence number of the last command sent to it. */
  SENT('>'),
  /** Per sending shard: the sequence number of the last command received from it. */
  RECEIVED('<'),
  /** A queue of the rejected source records that have yet to reach the rejected topic. */
  DEAD_LETTER('?'),
  /** Per request id: the command's outcome. */
  OUTCOME('R'),
  /** Per digest of an idempotency key: the first proposal that claimed the key. */
  CLAIM('K'),
  /** An expiry time, followed by the key to delete at that time. */
  EXPIRY('E'),

  /** Per collection, on the shards and in the catalog: the collection's entry. */
  COLLECTION('C'),
  /** Per collection and index: how far the index build has come. */
  BUILD('B'),
  /**
   * Per collection, index and stored key: the document that a provisional source record replaced,
   * in case the record must be taken back.
   */
  PROVISIONAL('~'),
  /** Per collection: present while a dropped collection's keys are being deleted. */
  PURGE('X'),
  /** Per collection and source partition: how far this shard has taken the records. */
  TAKEN('T'),
  /** The offset of the last command from a source's reader that was not taken whole. */
  UNTAKEN('U'),
  /**
   * Per collection, source partition and offset: the stored document that a home shard fetched to
   * fill in a record's missing values.
   */
  FETCHED('F'),
  /** Per collection: how far a copy's donor has scanned, and the checksum of what it has sent. */
  SENDING('S'),
  /** Per collection: the count and checksum of what a copy's recipient has stored. */
  RECEIVING('V'),
  /**
   * Per stored key of a view: the state that the row's group is computed from. It moves with its
   * chunk.
   */
  GROUP('G'),
  /** Per stored key of a view: a row that an index cannot hold. It moves with its chunk. */
  WITHHELD(RowStore.WITHHELD),
  /** Per view: this shard's share of the counts of pending and skipped rows. */
  VIEW_COUNTS('I'),
  /** A queue of the changes that views have yet to see. */
  BACKLOG('N'),
  /** Per lineage and source partition: how far the partition was read, and how much was skipped. */
  LEDGER('L'),
  /** Per lineage and serial number: a rejected source record. */
  REJECTED('J'),
  /** Per lineage: the counts of its rejected records. */
  REJECTED_TALLY('#'),
  /** Per collection and {@code _id}, on the id's home shard: where its documents are. */
  ID_MEMORY('M'),
  /**
   * Per collection and home shard: the home's offset when it sent the last records applied here.
   */
  HOME_SEEN('H'),
  /** Per stored key: the source record that the document came from. It moves with its document. */
  STAMP('$'),
  /** Per collection and {@code _id}: the version at which the document was deleted. */
  TOMBSTONE('+'),
  /** Per lineage and change of primary key: the row as it was under its old key. */
  BEQUEST('&'),
  /** Per collection: the number of the last batch that this shard staged for a rekey round. */
  LAST_STAGED(')'),
  /** Per collection and sender: a queue of the commands that wait for their rekey round. */
  STAGED('['),
  /** Per collection: the rekey round that this shard has reached. */
  ROUND('('),
  /** Per collection: the step that the sequencer is in, and the replies that it waits for. */
  SEQUENCER('='),
  /** Per collection: a queue of the records that the sequencer has yet to finish. */
  SEQUENCED('^'),
  /** Per collection and source partition: how far the sequencer has queued the records. */
  ENQUEUED('%'),
  /** Per collection and shard: that shard's reply to the sequencer. */
  REPLY('@'),
  /** Per collection: present while the sequencer needs the documents here to stay unchanged. */
  LOCKED('*'),
  /** Per view: the number of skipped documents that this shard has reported to the catalog. */
  SKIPS_TOLD(':'),

  /** In the catalog: the cluster's plan. */
  PLAN('P'),
  /** In the catalog, per collection and chunk map version: a layout that was replaced. */
  FORMER('Y'),
  /** In the catalog, in order of submission: the ids of the operations that have work left. */
  QUEUE('Z'),
  /** In the catalog, per collection: each shard's last rekey round. */
  ROUNDS('|'),
  /** In the catalog, per lineage: the rekey round under way in a collection and its views. */
  CURRENT_ROUND(']'),
  /** In the catalog, per view: the number of documents that the view has skipped. */
  SKIPPED(';'),
  /** In the catalog, per operation id: the operation. */
  OPERATION('O'),
  /** In the catalog, per worker number: the end of its last id lease. */
  WORKER('W'),
  /** In the catalog: the counters for collection ids, id leases, operations and reserved ids. */
  COUNTERS('Q'),

  /** Per collection and index: how far this copy has indexed the documents. */
  INDEXED('b'),
  /** Per collection: the number of documents and their total bytes. */
  COUNT('n'),
  /** When this copy was created, and its offset in the changelog. */
  COPY('c'),
  /** Per key that was written ahead of its commit: the committed value. */
  UNDO('u'),

  /**
   * The format of this copy's columns, and how far the copy had come when they last followed a
   * write.
   */
  COLUMNS_FOLLOWED('f');

  private final byte first;

  KeyPrefix(char first) {
    this.first = (byte) first;
  }

  private static final BitSet KNOWN = new BitSet();

  static {
    for (KeyPrefix space : values()) KNOWN.set(space.first);
  }

  /** Whether this release knows the key's kind. */
  public static boolean isKnown(byte[] key) {
    return KeySpace.DOCUMENTS.holds(key) || KNOWN.get(Byte.toUnsignedInt(key[0]));
  }

  public boolean holds(byte[] key) {
    return key[0] == first;
  }

  public KeyBuilder key() {
    return new KeyBuilder().put(first);
  }

  public KeyBuilder key(int number) {
    return key().unsigned(number, Integer.BYTES);
  }

  public byte[] key(int collection, int number) {
    return key(collection).unsigned(number, Integer.BYTES).build();
  }

  /** The key of this kind that belongs to a document: its stored key with another first byte. */
  public byte[] beside(byte[] storedKey) {
    byte[] key = storedKey.clone();
    key[0] = first;
    return key;
  }

  public KeyRange of(int collection) {
    return KeyRange.startingWith(key(collection).build());
  }

  public KeyRange whole() {
    return KeyRange.startingWith(key().build());
  }
}
