package dev.sheaf.api.wire;

import dev.sheaf.api.service.Caller;
import dev.sheaf.api.wire.command.Commands;
import dev.sheaf.api.wire.command.Login;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.Documents;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One client's connection. It cuts the bytes into messages, and has a worker answer them one at a
 * time. Meanwhile it goes on reading, so that a disconnect stops the work. A message that wants no
 * reply is carried out all the same, since its client may leave at once.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write or close ends in channelInactive.
final class WireConnection extends ByteToMessageDecoder implements Caller.ClientConnection {
  private static final Logger LOG = LoggerFactory.getLogger(WireConnection.class);

  /**
   * A message this small needs no reservation, and a client may send one before it has logged in.
   */
  private static final int SMALL_BYTES = 16 << 10;

  /** How long a client may take to send a large message, or to read a reply. */
  private static final long PATIENCE_SECONDS = 60;

  private static final long ROOM_RETRY_MILLIS = 20;

  /** {@code room} counts the bytes of all connections' messages. */
  record Intake(int maxBytes, Semaphore room, Executor workers) {}

  private final Channel channel;
  private final Commands commands;
  private final Login login;
  private final Intake intake;
  private final List<Deadline> work = new CopyOnWriteArrayList<>();
  private volatile boolean isAwaited;

  /** These are the event loop's. */
  private boolean isBusy;

  private int reserved;
  private final Queue<WireMessage> leftBehind = new ArrayDeque<>();
  private @Nullable Future<?> timeout;

  WireConnection(Channel channel, Commands commands, Login login, Intake intake) {
    this.channel = channel;
    this.commands = commands;
    this.login = login;
    this.intake = intake;
  }

  @Override
  protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
    if (!channel.isActive()) return;
    if (isBusy) channel.config().setAutoRead(in.readableBytes() < SMALL_BYTES);
    if (isBusy || in.readableBytes() < Integer.BYTES) return;
    int length = in.getIntLE(in.readerIndex());
    // The first bytes of an HTTP request make far too great a length.
    if (length <= WireMessage.HEADER_BYTES
        || length > (login.isDone() ? intake.maxBytes() : SMALL_BYTES)) {
      in.skipBytes(in.readableBytes());
      channel.close();
      return;
    }
    if (length > SMALL_BYTES && reserved == 0) {
      boolean hasRoom = intake.room().tryAcquire(length);
      channel.config().setAutoRead(hasRoom);
      if (!hasRoom) {
        channel.eventLoop().schedule(this::resume, ROOM_RETRY_MILLIS, TimeUnit.MILLISECONDS);
        return;
      }
      reserved = length;
      timeout =
          channel.eventLoop().schedule(() -> channel.close(), PATIENCE_SECONDS, TimeUnit.SECONDS);
    }
    if (in.readableBytes() >= length) take(in, length);
  }

  private void take(ByteBuf in, int length) {
    if (timeout != null) timeout.cancel(false);
    WireMessage message = read(in, length);
    if (!message.isKnown()) {
      in.skipBytes(in.readableBytes());
      channel.close();
      return;
    }
    int held = reserved;
    reserved = 0;
    answer(message, held);
  }

  private static WireMessage read(ByteBuf in, int length) {
    byte[] bytes = new byte[length];
    in.readBytes(bytes);
    return new WireMessage(bytes);
  }

  /** Takes the bytes that were still waiting when the client left. */
  @Override
  protected void decodeLast(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
    while (in.readableBytes() > WireMessage.HEADER_BYTES) {
      int length = in.getIntLE(in.readerIndex());
      if (length <= WireMessage.HEADER_BYTES || length > in.readableBytes()) break;
      WireMessage message = read(in, length);
      if (!message.isKnown() || message.wantsReply()) break;
      leftBehind.add(message);
    }
    resume();
  }

  private void answer(WireMessage message, int held) {
    isBusy = true;
    isAwaited = message.wantsReply();
    intake
        .workers()
        .execute(
            () -> {
              try {
                commands.run(
                    message::command,
                    message.bytes().length,
                    login,
                    this,
                    reply -> send(message, reply));
              } catch (RuntimeException | Error failure) {
                channel.close();
                throw failure;
              } finally {
                work.clear();
                intake.room().release(held);
                channel
                    .eventLoop()
                    .execute(
                        () -> {
                          isBusy = false;
                          resume();
                        });
              }
            });
  }

  /**
   * Waits for a large reply to leave, so that a client which does not read holds its place and its
   * memory.
   */
  private void send(WireMessage request, BsonDocument reply) {
    if (!request.wantsReply()) return;
    byte[] document = Documents.bytesOf(reply);
    var written =
        channel.writeAndFlush(
            Unpooled.wrappedBuffer(request.replyHeader(document.length), document));
    if ((document.length > SMALL_BYTES || !channel.isWritable())
        && !written.awaitUninterruptibly(PATIENCE_SECONDS, TimeUnit.SECONDS)) {
      channel.close();
    }
  }

  /** Looks again at the bytes that have come. */
  private void resume() {
    if (!channel.isActive()) {
      if (!isBusy && !leftBehind.isEmpty()) answer(leftBehind.remove(), 0);
      return;
    }
    channel.config().setAutoRead(true);
    ChannelHandlerContext context = channel.pipeline().context(this);
    if (context != null && actualReadableBytes() > 0) decode(context, internalBuffer(), List.of());
  }

  /**
   * The inherited method would read on although this connection has paused, since no message is
   * ever passed on.
   */
  @Override
  public void channelReadComplete(ChannelHandlerContext context) {
    discardSomeReadBytes();
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) throws Exception {
    work.forEach(Deadline::cancel);
    intake.room().release(reserved);
    reserved = 0;
    super.channelInactive(context);
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    LOG.debug("A connection failed", cause);
    channel.close();
  }

  @Override
  public void watch(Deadline deadline) {
    if (!isAwaited) return;
    work.add(deadline);
    if (!channel.isActive()) deadline.cancel();
  }

  @Override
  public void abort() {
    channel.close();
  }
}
