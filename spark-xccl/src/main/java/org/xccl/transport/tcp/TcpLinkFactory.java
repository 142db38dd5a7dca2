package org.xccl.transport.tcp;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;
import org.xccl.CommunicatorOptions;
import org.xccl.transport.Channel;
import org.xccl.transport.Link;
import org.xccl.transport.Transport;

/** Makes one rank's {@link TcpLink}s, and hands each incoming connection to the link it is for. */
public final class TcpLinkFactory implements Transport.LinkFactory {
  private final int rank;
  private final Connector connector;
  private final IntFunction<InetSocketAddress> addressOfRank;
  private TcpLink.@Nullable Staging staging;

  public TcpLinkFactory(
      int rank, Connector connector, IntFunction<InetSocketAddress> addressOfRank) {
    this.rank = rank;
    this.connector = connector;
    this.addressOfRank = addressOfRank;
  }

  @Override
  public Link create(int peer, Channel channel, boolean initiates) {
    Consumer<TcpLink> connect =
        link ->
            connector.connect(
                addressOfRank.apply(peer),
                new ConnectionHeader(channel, rank, peer),
                link::connected,
                link::failed);
    return new TcpLink(peer, this::staging, initiates ? connect : null);
  }

  /** Accepts peers' connections to the transport's links, and returns the port. */
  public int listen(InetAddress address, CommunicatorOptions options, Transport transport)
      throws IOException {
    return connector.listen(
        address,
        options,
        (header, connection) -> {
          if (linkFor(header, transport) instanceof TcpLink link && !link.isConnected()) {
            link.connected(connection);
          } else {
            connection.close();
          }
        });
  }

  private @Nullable Link linkFor(ConnectionHeader header, Transport transport) {
    int peer = header.from();
    if (header.to() != rank || peer < 0 || peer >= transport.size()) {
      return null;
    }
    return header.channel() == Channel.DATA ? transport.data(peer) : transport.callsFrom(peer);
  }

  private TcpLink.Staging staging() {
    if (staging == null) {
      staging = new TcpLink.Staging();
    }
    return staging;
  }

  /** Frees the links' buffers. Their sockets close with the event loop. */
  public void close() {
    if (staging != null) {
      staging.close();
    }
  }
}
