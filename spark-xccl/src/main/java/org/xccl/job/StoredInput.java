package org.xccl.job;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.storage.StorageLevel;
import org.jspecify.annotations.Nullable;
import org.xccl.job.internals.Blocks;
import org.xccl.job.internals.ScalaBridge;
import scala.reflect.ClassTag;

/**
 * On the driver: makes sure that every partition of a job's input is a stored block before the
 * ranks start, computing it in an ordinary stage if need be. The user's own cache is used as it is;
 * what it lacks goes into a copy of ours.
 */
final class StoredInput<T> implements AutoCloseable {
  /** Row counts of users' cached RDDs, so that only the first job over one has to count. */
  private static final Map<RDD<?>, long[]> COUNTS =
      Collections.synchronizedMap(new WeakHashMap<>());

  /** One stored partition. */
  record Block(int rdd, int partition, long weight, List<String> holders) implements Serializable {}

  private final JavaRDD<T> source;
  private final boolean weighs;
  private @Nullable JavaRDD<T> copy;
  private boolean trustsCache;

  /** With {@code weighs}, a block's weight is its row count; otherwise that may be only a guess. */
  StoredInput(JavaRDD<T> source, boolean weighs) {
    this.source = source;
    this.weighs = weighs;
    this.trustsCache = isCached(source);
  }

  static boolean isCached(JavaRDD<?> rdd) {
    return !rdd.getStorageLevel().equals(StorageLevel.NONE());
  }

  /** Stores what is missing, and lists the blocks that have rows. */
  List<Block> prepare() {
    int partitions = source.getNumPartitions();
    long[] counts = new long[partitions];
    List<List<String>> cached = Collections.nCopies(partitions, List.of());
    if (trustsCache) {
      cached = Blocks.holders(source.rdd());
      long[] known = COUNTS.get(source.rdd());
      if (cached.contains(List.of()) || (weighs && known == null)) {
        count(source, IntStream.range(0, partitions).toArray(), counts);
        COUNTS.put(source.rdd(), counts.clone());
        cached = Blocks.holders(source.rdd());
      } else {
        Arrays.setAll(counts, partition -> known == null ? 1 : known[partition]);
      }
    }
    List<List<String>> usersOwn = cached;
    int[] missing =
        IntStream.range(0, partitions)
            .filter(partition -> usersOwn.get(partition).isEmpty())
            .toArray();
    List<List<String>> copied = cached;
    if (missing.length > 0) {
      count(copy(), missing, counts);
      copied = Blocks.holders(copy().rdd());
    }
    List<Block> blocks = new ArrayList<>();
    for (int partition = 0; partition < partitions; partition++) {
      boolean ours = cached.get(partition).isEmpty();
      // A count from an earlier job may be out of date, so it never hides a partition.
      if (counts[partition] > 0 || !ours) {
        blocks.add(
            new Block(
                (ours ? copy() : source).id(),
                partition,
                counts[partition],
                (ours ? copied : cached).get(partition)));
      }
    }
    return blocks;
  }

  /** After a cached block has vanished between the stages: ours can only spill, not be dropped. */
  void distrustCache() {
    trustsCache = false;
  }

  private JavaRDD<T> copy() {
    if (copy == null) {
      copy =
          ScalaBridge.<T, T>mapPartitions(source, Refills::new)
              .setName("xccl input")
              .persist(StorageLevel.MEMORY_AND_DISK());
    }
    return copy;
  }

  /** The ordinary stage, which stores the partitions as it counts their rows. */
  private static <T> void count(JavaRDD<T> rdd, int[] partitions, long[] counts) {
    long[] found = ScalaBridge.count(rdd, partitions);
    for (int i = 0; i < partitions.length; i++) {
      counts[partitions[i]] = found[i];
    }
  }

  /** The tag of the RDD that holds a block. */
  Map<Integer, ClassTag<T>> tags() {
    Map<Integer, ClassTag<T>> tags = new HashMap<>(Map.of(source.id(), source.classTag()));
    if (copy != null) {
      tags.put(copy.id(), copy.classTag());
    }
    return tags;
  }

  @Override
  public void close() {
    Blocks.unpersist(copy);
  }
}
