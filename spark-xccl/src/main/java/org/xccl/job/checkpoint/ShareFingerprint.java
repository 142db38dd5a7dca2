package org.xccl.job.checkpoint;

import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.xccl.Communicator;
import org.xccl.XcclBuffer;
import org.xccl.job.shim.Blocks;

/** In a task: the hashes of a rank's rows, taken before its function can change them. */
public final class ShareFingerprint {
  private static final int HASHES_IN_A_CHUNK = 8192;

  /**
   * The fingerprints of a whole job.
   *
   * @param input of all rows, whatever their order and ranks
   * @param shares of each rank's rows, in their order
   */
  record Gathered(String input, List<String> shares) {}

  private final Blocks.Id hashes;
  private long rows;
  private long sum;
  private long sequence;

  /** Reads all the rows. Their hashes go to {@code store} in chunks, so that they can spill. */
  public ShareFingerprint(Iterator<?> share, Function<Iterator<?>, Blocks.Id> store) {
    RowHash hasher = new RowHash();
    hashes =
        store.apply(
            Stream.generate(() -> nextChunk(share, hasher))
                .takeWhile(chunk -> chunk.length > 0)
                .iterator());
  }

  private long[] nextChunk(Iterator<?> share, RowHash hasher) {
    long[] chunk = new long[HASHES_IN_A_CHUNK];
    int filled = 0;
    for (; filled < chunk.length && share.hasNext(); filled++) {
      chunk[filled] = hasher.of(share.next());
      sum += chunk[filled];
      sequence = RowHash.append(sequence, chunk[filled]);
    }
    rows += filled;
    return Arrays.copyOf(chunk, filled);
  }

  static String spell(long rows, long hash) {
    return rows + ":" + HexFormat.of().toHexDigits(hash);
  }

  /** A collective. */
  Gathered gather(Communicator comm) {
    long[] all = new long[3 * comm.size()];
    comm.allGather(XcclBuffer.of(new long[] {rows, sum, sequence}), XcclBuffer.of(all));
    return new Gathered(
        spell(
            IntStream.range(0, comm.size()).mapToLong(rank -> all[3 * rank]).sum(),
            IntStream.range(0, comm.size()).mapToLong(rank -> all[3 * rank + 1]).sum()),
        IntStream.range(0, comm.size())
            .mapToObj(rank -> spell(all[3 * rank], all[3 * rank + 2]))
            .toList());
  }

  void writeHashes(OutputStream file) throws IOException {
    DataOutputStream out = new DataOutputStream(new BufferedOutputStream(file));
    Iterator<?> chunks =
        Blocks.readLocal(hashes).orElseThrow(() -> new IOException("the rows' hashes are gone"));
    while (chunks.hasNext()) {
      for (long hash : (long[]) chunks.next()) {
        out.writeLong(hash);
      }
    }
    out.flush();
  }
}
