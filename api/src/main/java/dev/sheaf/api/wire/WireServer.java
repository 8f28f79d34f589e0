package dev.sheaf.api.wire;

import dev.sheaf.api.access.SecuritySettings;
import dev.sheaf.api.service.Admission;
import dev.sheaf.api.service.Authenticator;
import dev.sheaf.api.service.Services;
import dev.sheaf.api.wire.command.Commands;
import dev.sheaf.api.wire.command.Login;
import dev.sheaf.engine.limit.HeapShares;
import dev.sheaf.engine.value.DocumentLimit;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import javax.net.ssl.SSLEngine;
import org.jspecify.annotations.Nullable;

/** The port on which an instance speaks MongoDB's protocol. */
public final class WireServer implements AutoCloseable {
  private static final int MAX_CONNECTIONS = 4_096;

  /** What drivers take for granted, unless they are told of less. */
  private static final int MAX_MESSAGE_BYTES = 48_000_000;

  /** {@code port} is 0 for any free one. */
  public record WireSettings(String bind, int port, int maxRequestBytes, DocumentLimit documents) {}

  private final EventLoopGroup loops =
      new MultiThreadIoEventLoopGroup(
          Math.max(1, Runtime.getRuntime().availableProcessors() / 4),
          new DefaultThreadFactory("sheaf-wire-io"),
          NioIoHandler.newFactory());

  /** A connection uses one thread at most, and only while it has a request. */
  private final ExecutorService workers =
      Executors.newCachedThreadPool(work -> new Thread(work, "sheaf-wire"));

  private final Semaphore connections = new Semaphore(MAX_CONNECTIONS);
  private final Commands commands;
  private final Channel listener;

  /** {@code services} gives null while the instance is starting or stopping. */
  public WireServer(
      WireSettings settings,
      SecuritySettings security,
      Admission admission,
      Supplier<@Nullable Services> services)
      throws IOException {
    long forMessages = HeapShares.OF_THIS_PROCESS.forBodies();
    int maxBytes =
        (int) Math.min(Math.min(MAX_MESSAGE_BYTES, settings.maxRequestBytes()), forMessages);
    Semaphore room = new Semaphore((int) Math.min(Integer.MAX_VALUE, forMessages));
    Authenticator authenticator = new Authenticator(security);
    commands = new Commands(admission, services, maxBytes, settings.documents());
    ChannelFuture bound =
        new ServerBootstrap()
            .group(loops)
            .channel(NioServerSocketChannel.class)
            .childOption(ChannelOption.SO_KEEPALIVE, true)
            .childHandler(
                new ChannelInitializer<>() {
                  @Override
                  @SuppressWarnings(
                      "FutureReturnValueIgnored") // Nothing waits for a connection to close.
                  protected void initChannel(Channel channel) {
                    if (!connections.tryAcquire()) {
                      channel.close();
                      return;
                    }
                    channel.closeFuture().addListener(closed -> connections.release());
                    if (security.tls() != null) {
                      SSLEngine engine = security.tls().context().createSSLEngine();
                      engine.setUseClientMode(false);
                      channel.pipeline().addLast(new SslHandler(engine));
                    }
                    channel
                        .pipeline()
                        .addLast(
                            new WireConnection(
                                channel,
                                commands,
                                new Login(authenticator),
                                new WireConnection.Intake(maxBytes, room, workers)));
                  }
                })
            .bind(settings.bind(), settings.port())
            .awaitUninterruptibly();
    listener = bound.channel();
    if (!bound.isSuccess()) {
      close();
      throw new IOException(
          "Cannot listen on %s:%d: %s. Stop what uses the port, or choose another with --mongo-port."
              .formatted(settings.bind(), settings.port(), bound.cause().getMessage()),
          bound.cause());
    }
  }

  public int port() {
    return ((InetSocketAddress) listener.localAddress()).getPort();
  }

  @Override
  public void close() {
    loops.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
    workers.shutdownNow();
    commands.close();
  }
}
