package org.xccl.bootstrap;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.xccl.transport.FakeSocket;
import org.xccl.transport.Fuzz;
import org.xccl.transport.tcp.Connection;

class ControlMessageFuzzTest {
  private static final List<ControlMessage> MESSAGES =
      List.of(
          new ControlMessage.Join(1, 2, "rank 1 (höst)"),
          new ControlMessage.AllGather(List.of("", "one", "two")),
          new ControlMessage.Fail(new Failure(Failure.Kind.ABORTED, 1, "a cause")),
          new ControlMessage.Timeout("a description"),
          new ControlMessage.StatusRequest(),
          new ControlMessage.Status("busy"),
          new ControlMessage.Ping(),
          new ControlMessage.Pong(7),
          new ControlMessage.Leave(1));

  private final SplittableRandom random = new SplittableRandom(Fuzz.SEED);

  @Test
  void messagesArriveWholeHoweverTheirBytesAreSplit() throws IOException {
    for (int round = 0; round < 100; round++) {
      List<ControlMessage> received = new ArrayList<>();
      IOException end =
          read(MESSAGES.stream().map(ControlMessageFuzzTest::frame).toList(), received);
      assertThat(received).isEqualTo(MESSAGES);
      assertThat(end).isInstanceOf(EOFException.class);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {-1, ControlMessageCodec.MOST_BYTES + 1, Integer.MAX_VALUE})
  void anOversizedFrameIsRefusedFromItsLengthAlone(int length) throws IOException {
    assertThat(
            read(
                List.of(ByteBuffer.allocate(Integer.BYTES).putInt(length).array()),
                new ArrayList<>()))
        .isInstanceOf(ProtocolException.class);
  }

  @Test
  void aDamagedFrameIsRefusedOrHasValidFields() throws IOException {
    List<ControlMessage> received = new ArrayList<>();
    for (int round = 0; round < 10_000; round++) {
      byte[] frame = Fuzz.damage(random, frame(MESSAGES.get(round % MESSAGES.size())));
      assertThat(read(List.of(frame), received))
          .isInstanceOfAny(ProtocolException.class, EOFException.class);
    }
    assertThat(received).isNotEmpty();
    for (ControlMessage message : received) {
      if (message instanceof ControlMessage.Join join) {
        assertThat(join.rank()).isBetween(0, join.size() - 1);
      } else if (message instanceof ControlMessage.Pong pong) {
        assertThat(pong.finishedLeases()).isNotNegative();
      }
    }
  }

  private static byte[] frame(ControlMessage message) {
    return ControlMessageCodec.encode(message).array();
  }

  /** Returns what ended the reading. */
  private IOException read(List<byte[]> frames, List<ControlMessage> received) throws IOException {
    FakeSocket socket = new FakeSocket(random);
    frames.forEach(socket::deliver);
    socket.end();
    try (SocketChannel unconnected = SocketChannel.open()) {
      ControlChannel channel = new ControlChannel(new Connection(unconnected, socket));
      while (true) {
        try {
          Optional.ofNullable(channel.poll()).ifPresent(received::add);
        } catch (IOException end) {
          return end;
        }
      }
    }
  }
}
