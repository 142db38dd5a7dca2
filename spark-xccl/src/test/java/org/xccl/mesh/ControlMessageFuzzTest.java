package org.xccl.mesh;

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

class ControlMessageFuzzTest {
  private static final List<ControlMessage> NOTES =
      List.of(
          new ControlMessage(ControlMessage.Kind.JOIN, 1, "2", "rank 1 (höst)"),
          new ControlMessage(ControlMessage.Kind.SHARE, 1, "", "one", "two"),
          new Failure(Failure.Kind.ABORTED, 1, "a cause").toNote(),
          new ControlMessage(ControlMessage.Kind.TIMEOUT, 1, "a complaint"),
          new ControlMessage(ControlMessage.Kind.ROLL_CALL, ConnectionHeader.HUB),
          new ControlMessage(ControlMessage.Kind.ACTIVITY, 1, "busy"),
          new ControlMessage(ControlMessage.Kind.PING, 1),
          new ControlMessage(ControlMessage.Kind.PONG, 1, "7"),
          new ControlMessage(ControlMessage.Kind.LEAVE, 1));

  private final SplittableRandom random = new SplittableRandom(Fuzz.SEED);

  @Test
  void notesArriveWholeHoweverTheirBytesAreSplit() throws IOException {
    for (int round = 0; round < 100; round++) {
      List<ControlMessage> received = new ArrayList<>();
      IOException end = read(NOTES.stream().map(note -> note.toFrame().array()).toList(), received);
      assertThat(received).isEqualTo(NOTES);
      assertThat(end).isInstanceOf(EOFException.class);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {-1, ControlMessage.MOST_BYTES + 1, Integer.MAX_VALUE})
  void anOversizedFrameIsRefusedFromItsLengthAlone(int length) throws IOException {
    assertThat(
            read(
                List.of(ByteBuffer.allocate(Integer.BYTES).putInt(length).array()),
                new ArrayList<>()))
        .isInstanceOf(ProtocolException.class);
  }

  @Test
  void aDamagedFrameIsRefusedOrHasTheWordsThatItsReaderNeeds() throws IOException {
    List<ControlMessage> received = new ArrayList<>();
    for (int round = 0; round < 10_000; round++) {
      byte[] frame = Fuzz.damage(random, NOTES.get(round % NOTES.size()).toFrame().array());
      assertThat(read(List.of(frame), received))
          .isInstanceOfAny(ProtocolException.class, EOFException.class);
    }
    assertThat(received).isNotEmpty();
    for (ControlMessage note : received) {
      switch (note.kind()) {
        case JOIN ->
            assertThat(note.rank()).isBetween(0, Integer.parseInt(note.words().get(0)) - 1);
        case FAIL -> assertThat(Failure.of(note).message()).isNotNull();
        case TIMEOUT, ACTIVITY -> assertThat(note.words()).hasSize(1);
        case PONG -> assertThat(Integer.parseInt(note.words().get(0))).isNotNegative();
        case SHARE, ROLL_CALL, LEAVE, PING -> {}
      }
    }
  }

  /** Returns what ended the reading. */
  private IOException read(List<byte[]> frames, List<ControlMessage> received) throws IOException {
    FakeWire wire = new FakeWire(random);
    frames.forEach(wire::deliver);
    wire.end();
    try (SocketChannel unconnected = SocketChannel.open()) {
      ControlChannel channel = new ControlChannel(new Connection(unconnected, wire));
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
