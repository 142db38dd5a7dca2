package org.xccl.transport.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.xccl.transport.Fuzz;

/** Anything but an IOException here would end the thread that serves every caller of a port. */
class TlsChannelFuzzTest {
  private final SplittableRandom random = new SplittableRandom(Fuzz.SEED);
  private final Secret secret = Secret.random(true);

  @Test
  void aDamagedClientHelloEndsTheChannelAndYieldsNoData() throws IOException {
    try (ServerSocketChannel server =
        ServerSocketChannel.open()
            .bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))) {
      byte[] clientHello = clientHello(server);
      for (int round = 0; round < 1000; round++) {
        try (SocketChannel caller = SocketChannel.open(server.getLocalAddress());
            SocketChannel accepted = server.accept()) {
          caller.write(ByteBuffer.wrap(Fuzz.damage(random, clientHello)));
          caller.shutdownOutput();
          accepted.configureBlocking(false);
          assertThat(readUntilEnd(new TlsChannel(accepted, secret.tls(), false))).isZero();
        }
      }
    }
  }

  private byte[] clientHello(ServerSocketChannel server) throws IOException {
    try (SocketChannel caller = SocketChannel.open(server.getLocalAddress());
        SocketChannel accepted = server.accept()) {
      caller.configureBlocking(false);
      new TlsChannel(caller, secret.tls(), true).read(ByteBuffer.allocate(1));
      caller.shutdownOutput();
      return accepted.socket().getInputStream().readAllBytes();
    }
  }

  private static int readUntilEnd(TlsChannel channel) {
    ByteBuffer plain = ByteBuffer.allocate(64);
    try {
      while (plain.position() == 0 && channel.read(plain) >= 0) {
        Thread.onSpinWait();
      }
    } catch (IOException refused) {
      // As good an end as hanging up.
    }
    return plain.position();
  }
}
