package org.xccl.job.result;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.xccl.job.event.DriverClient;
import org.xccl.job.event.TaskEvent;
import org.xccl.job.launch.JobRunner;
import org.xccl.job.rank.RankBody;

/**
 * On the driver: one array of doubles that the ranks fill together. They send it in small pieces as
 * they go, so the result is held once and nothing else is large. A piece is these doubles:
 *
 * <pre>
 * the array's length | offset, count, values | offset, count, values | …
 * </pre>
 */
final class VectorResult {
  private static final int PIECE = 32 << 10;

  /** A rank waits for the driver after this many, which bounds what is on the way. */
  private static final int PIECES_AHEAD = 8;

  private double @Nullable [] values;

  private VectorResult() {}

  /**
   * Runs a job whose ranks each return the unsent rest of their {@link Writer}, or no bytes if
   * there is no result.
   */
  static <T> Optional<double[]> of(JobRunner<T> runner, RankBody<T> body) {
    VectorResult result = new VectorResult();
    List<byte[]> rests = runner.runOwn(body, result::add);
    if (rests.get(0).length == 0) {
      return Optional.empty();
    }
    rests.forEach(result::add);
    return Optional.ofNullable(result.values);
  }

  /** A later attempt overwrites all that an earlier one sent. */
  private void add(byte[] bytes) {
    DoubleBuffer piece = doubles(bytes);
    int length = (int) piece.get();
    if (values == null || values.length != length) {
      values = new double[length];
    }
    while (piece.hasRemaining()) {
      piece.get(values, (int) piece.get(), (int) piece.get());
    }
  }

  private static DoubleBuffer doubles(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).asDoubleBuffer();
  }

  /** In a rank: sends its parts of the array. */
  static final class Writer {
    private final DriverClient driver;
    private final byte[] bytes;
    private final DoubleBuffer piece;
    private int sent;

    /**
     * For the last run of consecutive values: where its count is in the piece, and its end in the
     * array.
     */
    private int countAt;

    private long end = -1;

    /** Refuses an array that is too large for the driver. */
    Writer(DriverClient driver, long length) {
      driver.checkFits(length * Double.BYTES);
      this.driver = driver;
      bytes = new byte[(int) Math.min(PIECE, length + 3) * Double.BYTES];
      piece = doubles(bytes).put((double) length);
    }

    void write(long offset, double[] source, int from, int to) {
      while (from < to) {
        if (piece.remaining() < (offset == end ? 1 : 3)) {
          send();
        }
        if (offset != end) {
          countAt = piece.put((double) offset).position();
          piece.put(0);
        }
        int count = Math.min(to - from, piece.remaining());
        piece.put(source, from, count).put(countAt, piece.get(countAt) + count);
        from += count;
        offset += count;
        end = offset;
      }
    }

    private void send() {
      driver.deliver(new TaskEvent.Posted(rest()));
      if (++sent % PIECES_AHEAD == 0) {
        driver.flush();
      }
      piece.position(1);
      end = -1;
    }

    /** What has not been sent, which travels as the task's result. */
    byte[] rest() {
      return Arrays.copyOf(bytes, piece.position() * Double.BYTES);
    }
  }
}
