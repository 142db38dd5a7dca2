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

class NoteFuzzTest {
  private static final List<Note> NOTES =
      List.of(
          new Note(Note.Kind.JOIN, 1, "2", "rank 1 (höst)"),
          new Note(Note.Kind.SHARE, 1, "", "one", "two"),
          new Failure(Failure.Kind.ABORTED, 1, "a cause").toNote(),
          new Note(Note.Kind.TIMEOUT, 1, "a complaint"),
          new Note(Note.Kind.ROLL_CALL, Hello.HUB),
          new Note(Note.Kind.ACTIVITY, 1, "busy"),
          new Note(Note.Kind.PING, 1),
          new Note(Note.Kind.PONG, 1, "7"),
          new Note(Note.Kind.LEAVE, 1));

  private final SplittableRandom random = new SplittableRandom(Fuzz.SEED);

  @Test
  void notesArriveWholeHoweverTheirBytesAreSplit() throws IOException {
    for (int round = 0; round < 100; round++) {
      List<Note> received = new ArrayList<>();
      IOException end = read(NOTES.stream().map(note -> note.toFrame().array()).toList(), received);
      assertThat(received).isEqualTo(NOTES);
      assertThat(end).isInstanceOf(EOFException.class);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {-1, Note.MOST_BYTES + 1, Integer.MAX_VALUE})
  void anOversizedFrameIsRefusedFromItsLengthAlone(int length) throws IOException {
    assertThat(
            read(
                List.of(ByteBuffer.allocate(Integer.BYTES).putInt(length).array()),
                new ArrayList<>()))
        .isInstanceOf(ProtocolException.class);
  }

  @Test
  void aDamagedFrameIsRefusedOrHasTheWordsThatItsReaderNeeds() throws IOException {
    List<Note> received = new ArrayList<>();
    for (int round = 0; round < 10_000; round++) {
      byte[] frame = Fuzz.damage(random, NOTES.get(round % NOTES.size()).toFrame().array());
      assertThat(read(List.of(frame), received))
          .isInstanceOfAny(ProtocolException.class, EOFException.class);
    }
    assertThat(received).isNotEmpty();
    for (Note note : received) {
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
  private IOException read(List<byte[]> frames, List<Note> received) throws IOException {
    FakeWire wire = new FakeWire(random);
    frames.forEach(wire::deliver);
    wire.end();
    try (SocketChannel unconnected = SocketChannel.open()) {
      NoteChannel channel = new NoteChannel(new Connection(unconnected, wire));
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
