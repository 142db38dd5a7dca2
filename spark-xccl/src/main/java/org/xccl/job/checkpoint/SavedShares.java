package org.xccl.job.checkpoint;

import static java.util.Objects.requireNonNull;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.hadoop.io.IOUtils;
import org.apache.spark.HashPartitioner;
import org.apache.spark.Partitioner;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.util.TaskCompletionListener;
import org.xccl.common.Iterators;
import org.xccl.job.input.InputSource;
import org.xccl.job.input.RowCopier;
import org.xccl.job.shim.ScalaBridge;
import scala.Tuple2;

/**
 * Shuffles an input into the shares that the ranks had at a checkpoint, for when it has the same
 * rows in other partitions or another order. The rows and their saved places are both sorted by the
 * rows' hashes, which lines them up, and then sorted by place. Sorting spills, so any size works.
 */
public record SavedShares(CheckpointFolder folder, CheckpointManifest.Input saved)
    implements Serializable {
  /** A place has the rank in its high bits, and the row's position in this many low bits. */
  private static final int POSITION_BITS = 44;

  public static SavedShares of(RestorePoint point) {
    return new SavedShares(
        point.folder(), requireNonNull(requireNonNull(point.manifest()).input()));
  }

  /** The result has a partition for each rank. The ranks check it against the checkpoint. */
  public <T> InputSource<T> arrange(InputSource<T> source) {
    int ranks = saved.shares().size();
    Partitioner byHash = new HashPartitioner(Math.max(ranks, source.rows().getNumPartitions()));
    JavaRDD<T> distinct =
        source.needsCopies()
            ? ScalaBridge.mapPartitions(source.rows(), RowCopier::new)
            : source.rows();
    JavaPairRDD<Long, T> rows =
        distinct
            .mapPartitionsToPair(SavedShares::withHashes)
            .repartitionAndSortWithinPartitions(byHash);
    JavaPairRDD<Long, Long> places =
        ranksOn(JavaSparkContext.fromSparkContext(distinct.context()))
            .flatMapToPair(this::placesOf)
            .repartitionAndSortWithinPartitions(byHash);
    JavaRDD<Tuple2<Long, T>> placed = rows.zipPartitions(places, SavedShares::withPlaces);
    return InputSource.of(
        JavaPairRDD.fromJavaRDD(placed)
            .repartitionAndSortWithinPartitions(new ByRank(ranks))
            .values(),
        false);
  }

  /** Runs a job that reads the saved hashes, and describes the first damage; empty if none. */
  public String findDamage(JavaSparkContext context) {
    return ranksOn(context).map(this::damageOf).collect().stream()
        .filter(damage -> !damage.isEmpty())
        .findFirst()
        .orElse("");
  }

  private JavaRDD<Integer> ranksOn(JavaSparkContext context) {
    List<Integer> ranks = IntStream.range(0, saved.shares().size()).boxed().toList();
    return context.parallelize(ranks, ranks.size());
  }

  private long rowsOf(int rank) {
    return Long.parseLong(saved.shares().get(rank).split(":", 2)[0]);
  }

  private String damageOf(int rank) throws IOException {
    try {
      String found =
          folder.readRankFile(
              saved.rowHashes(),
              rank,
              file -> {
                DataInputStream in = new DataInputStream(new BufferedInputStream(file));
                long sequence = 0;
                for (long left = rowsOf(rank); left > 0; left--) {
                  sequence = RowHash.append(sequence, in.readLong());
                }
                return ShareFingerprint.spell(rowsOf(rank), sequence);
              });
      return found.equals(saved.shares().get(rank))
          ? ""
          : saved.rowHashes() + " is damaged: it does not list the rows of rank " + rank;
    } catch (DamagedFileException e) {
      return String.valueOf(e.getMessage());
    }
  }

  private Iterator<Tuple2<Long, Long>> placesOf(int rank) throws IOException {
    DataInputStream in =
        new DataInputStream(new BufferedInputStream(folder.openRankFile(saved.rowHashes(), rank)));
    TaskContext.get()
        .addTaskCompletionListener((TaskCompletionListener) task -> IOUtils.closeStream(in));
    return LongStream.range(0, rowsOf(rank))
        .mapToObj(position -> new Tuple2<>(readLong(in), ((long) rank << POSITION_BITS) + position))
        .iterator();
  }

  private static long readLong(DataInputStream in) {
    try {
      return in.readLong();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static <T> Iterator<Tuple2<Long, T>> withHashes(Iterator<T> rows) {
    RowHash hasher = new RowHash();
    return Iterators.map(rows, row -> new Tuple2<>(hasher.of(row), row));
  }

  /** A row without a place means that the input has changed again. It goes to rank 0. */
  private static <T> Iterator<Tuple2<Long, T>> withPlaces(
      Iterator<Tuple2<Long, T>> rows, Iterator<Tuple2<Long, Long>> places) {
    return Iterators.map(
        rows, row -> new Tuple2<>(places.hasNext() ? places.next()._2() : 0L, row._2()));
  }

  private static final class ByRank extends Partitioner {
    private static final long serialVersionUID = 1;
    private final int ranks;

    ByRank(int ranks) {
      this.ranks = ranks;
    }

    @Override
    public int numPartitions() {
      return ranks;
    }

    @Override
    public int getPartition(Object place) {
      return (int) ((Long) place >>> POSITION_BITS);
    }
  }
}
