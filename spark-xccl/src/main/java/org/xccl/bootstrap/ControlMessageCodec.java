package org.xccl.bootstrap;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.ProtocolException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.xccl.common.Preconditions;

/**
 * Turns a {@link ControlMessage} into a frame of bytes, and back. Every number is a 32-bit integer.
 *
 * <pre>
 * | length of the rest | kind | rank, or -1 | length | UTF-8 text | length | UTF-8 text | …
 * </pre>
 */
final class ControlMessageCodec {
  /** An all-gather of a few thousand ranks is the largest message, and is far below this. */
  static final int MOST_BYTES = 16 << 20;

  private static final int MOST_FAILURE_CHARS = 8000;
  private static final int NO_RANK = -1;

  /** A frame holds the position in this list. */
  private enum Kind {
    JOIN,
    ALL_GATHER,
    FAIL,
    TIMEOUT,
    STATUS_REQUEST,
    STATUS,
    LEAVE,
    PING,
    PONG
  }

  private ControlMessageCodec() {}

  static ByteBuffer encode(ControlMessage message) {
    if (message instanceof ControlMessage.Join join) {
      return frame(Kind.JOIN, join.rank(), Integer.toString(join.size()), join.name());
    } else if (message instanceof ControlMessage.AllGather allGather) {
      return frame(Kind.ALL_GATHER, NO_RANK, allGather.values().toArray(String[]::new));
    } else if (message instanceof ControlMessage.Fail fail) {
      Failure failure = fail.failure();
      int chars = Math.min(failure.message().length(), MOST_FAILURE_CHARS);
      return frame(
          Kind.FAIL, failure.rank(), failure.kind().name(), failure.message().substring(0, chars));
    } else if (message instanceof ControlMessage.Timeout timeout) {
      return frame(Kind.TIMEOUT, NO_RANK, timeout.description());
    } else if (message instanceof ControlMessage.StatusRequest) {
      return frame(Kind.STATUS_REQUEST, NO_RANK);
    } else if (message instanceof ControlMessage.Status status) {
      return frame(Kind.STATUS, NO_RANK, status.activity());
    } else if (message instanceof ControlMessage.Leave leave) {
      return frame(Kind.LEAVE, leave.rank());
    } else if (message instanceof ControlMessage.Ping) {
      return frame(Kind.PING, NO_RANK);
    } else if (message instanceof ControlMessage.Pong pong) {
      return frame(Kind.PONG, NO_RANK, Integer.toString(pong.finishedLeases()));
    }
    throw new AssertionError(message);
  }

  @SuppressWarnings("EnumOrdinal") // both ends run the same protocol version
  private static ByteBuffer frame(Kind kind, int rank, String... fields) {
    List<byte[]> texts = Arrays.stream(fields).map(field -> field.getBytes(UTF_8)).toList();
    int length =
        2 * Integer.BYTES + texts.stream().mapToInt(text -> Integer.BYTES + text.length).sum();
    ByteBuffer frame = ByteBuffer.allocate(Integer.BYTES + length);
    frame.putInt(length).putInt(kind.ordinal()).putInt(rank);
    texts.forEach(text -> frame.putInt(text.length).put(text));
    return frame.flip();
  }

  /**
   * Reads what follows a frame's length. Every field is checked here, since an unchecked exception
   * later would end the thread that serves every connection.
   */
  static ControlMessage decode(ByteBuffer body) throws ProtocolException {
    try {
      Kind kind = Kind.values()[body.getInt()];
      int rank = body.getInt();
      ControlMessage message =
          switch (kind) {
            case JOIN -> {
              int size = Integer.parseInt(readText(body));
              yield new ControlMessage.Join(Objects.checkIndex(rank, size), size, readText(body));
            }
            case ALL_GATHER -> new ControlMessage.AllGather(readRemainingTexts(body));
            case FAIL ->
                new ControlMessage.Fail(
                    new Failure(Failure.Kind.valueOf(readText(body)), rank, readText(body)));
            case TIMEOUT -> new ControlMessage.Timeout(readText(body));
            case STATUS_REQUEST -> new ControlMessage.StatusRequest();
            case STATUS -> new ControlMessage.Status(readText(body));
            case LEAVE -> new ControlMessage.Leave(rank);
            case PING -> new ControlMessage.Ping();
            case PONG ->
                new ControlMessage.Pong(
                    Preconditions.atLeast(0, Integer.parseInt(readText(body)), "finishedLeases"));
          };
      if (body.hasRemaining()) {
        throw new ProtocolException("A malformed " + kind + " message arrived");
      }
      return message;
    } catch (BufferUnderflowException | IndexOutOfBoundsException | IllegalArgumentException e) {
      throw (ProtocolException) new ProtocolException("A malformed message arrived").initCause(e);
    }
  }

  private static List<String> readRemainingTexts(ByteBuffer body) {
    List<String> texts = new ArrayList<>();
    while (body.hasRemaining()) {
      texts.add(readText(body));
    }
    return texts;
  }

  private static String readText(ByteBuffer body) {
    int length = body.getInt();
    String text = UTF_8.decode(body.slice(body.position(), length)).toString();
    body.position(body.position() + length);
    return text;
  }
}
