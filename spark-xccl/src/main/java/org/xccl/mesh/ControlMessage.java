package org.xccl.mesh;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.ProtocolException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** One message between a rank and the hub. */
record ControlMessage(Kind kind, int rank, List<String> words) {
  /** A table for a few thousand ranks is the largest note, and is far below this. */
  static final int MOST_BYTES = 16 << 20;

  enum Kind {
    /** From a rank: the rank count that it expects, and its name. */
    JOIN,
    /** From a rank: its part of the next table. From the hub: every part, in rank order. */
    SHARE,
    /** Either way: a {@link Failure}. */
    FAIL,
    /** From a rank: its deadline has passed, and what it was waiting for. */
    TIMEOUT,
    /** From the hub: asks what a rank is doing. */
    ROLL_CALL,
    /** From a rank: what it is doing. */
    ACTIVITY,
    /** Either way: this rank has closed its communicator. */
    LEAVE,
    /** From a rank: asks for a {@link Heartbeat}. From the hub: asks a rank for its answer. */
    PING,
    /** From a rank: how many leases it has finished. From the hub: the lowest of all answers. */
    PONG
  }

  ControlMessage(Kind kind, int rank, String... words) {
    this(kind, rank, List.of(words));
  }

  /** The note behind its length. */
  ByteBuffer toFrame() {
    List<byte[]> texts = words.stream().map(word -> word.getBytes(UTF_8)).toList();
    int length =
        2 * Integer.BYTES + texts.stream().mapToInt(text -> Integer.BYTES + text.length).sum();
    ByteBuffer frame = ByteBuffer.allocate(Integer.BYTES + length);
    frame.putInt(length).putInt(Arrays.asList(Kind.values()).indexOf(kind)).putInt(rank);
    texts.forEach(text -> frame.putInt(text.length).put(text));
    return frame.flip();
  }

  /** Reads what follows a frame's length. */
  static ControlMessage parse(ByteBuffer body) throws ProtocolException {
    try {
      Kind kind = Kind.values()[body.getInt()];
      int rank = body.getInt();
      List<String> words = new ArrayList<>();
      while (body.hasRemaining()) {
        int length = body.getInt();
        words.add(UTF_8.decode(body.slice(body.position(), length)).toString());
        body.position(body.position() + length);
      }
      ControlMessage note = new ControlMessage(kind, rank, words);
      if (note.suitsItsKind()) {
        return note;
      }
      throw new ProtocolException("A malformed " + kind + " message arrived");
    } catch (BufferUnderflowException | IndexOutOfBoundsException | NumberFormatException e) {
      throw (ProtocolException) new ProtocolException("A malformed message arrived").initCause(e);
    }
  }

  /** A reader that met other words would throw, and end the thread that serves every connection. */
  private boolean suitsItsKind() {
    return switch (kind) {
      case JOIN -> words.size() == 2 && 0 <= rank && rank < Integer.parseInt(words.get(0));
      case SHARE -> true;
      case FAIL ->
          words.size() == 2
              && Arrays.stream(Failure.Kind.values())
                  .map(Enum::name)
                  .anyMatch(words.get(0)::equals);
      case TIMEOUT, ACTIVITY -> words.size() == 1;
      case PONG -> words.size() == 1 && Integer.parseInt(words.get(0)) >= 0;
      case ROLL_CALL, LEAVE, PING -> words.isEmpty();
    };
  }
}
