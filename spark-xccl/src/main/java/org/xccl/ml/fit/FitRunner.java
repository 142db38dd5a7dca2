package org.xccl.ml.fit;

import java.io.Serializable;
import java.util.List;
import java.util.function.Consumer;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.ml.param.IntParam;
import org.apache.spark.ml.param.Param;
import org.apache.spark.ml.param.Params;
import org.apache.spark.ml.param.shared.HasAggregationDepth;
import org.apache.spark.ml.param.shared.HasMaxBlockSizeInMB;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.storage.StorageLevel;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.xccl.job.Progress;
import org.xccl.job.SparkXccl;
import org.xccl.job.XcclContext;
import org.xccl.job.XcclJob;
import org.xccl.job.XcclJobException;
import org.xccl.job.config.ConfigEntry;
import org.xccl.job.shim.Blocks;
import org.xccl.ml.compute.ThreadTeam;
import org.xccl.ml.data.InstanceBlock;
import org.xccl.ml.data.InvalidInputException;
import org.xccl.ml.data.RowEncoder;
import scala.Product;

/**
 * Runs a fit from the driver. It has a {@link RowEncoder} turn the rows into blocks, runs a {@link
 * FitAlgorithm} on all ranks, and returns rank 0's result.
 *
 * @param name identifies the fit in the log
 * @param ranks null to leave the number to {@code spark.xccl.ranks}
 * @param backend null to leave the choice to {@code spark.xccl.backend}
 * @param storage the storage level of the blocks, or null for memory that spills to disk
 * @param listener if not null, it gets every iteration
 */
public record FitRunner(
    String name,
    @Nullable Integer ranks,
    @Nullable String backend,
    @Nullable StorageLevel storage,
    @Nullable Consumer<Progress> listener) {
  /**
   * The manual shows this name and users configure their logs by it, so it does not follow the
   * class's name.
   */
  private static final Logger LOG = LoggerFactory.getLogger("org.xccl.ml.Fitting");

  /** A param that only later releases of Spark have. */
  private static final String STORAGE_LEVEL = "intermediateStorageLevel";

  private record Outcome(Serializable result, List<String> warnings) implements Serializable {}

  /** Takes the settings from an estimator, and warns of stock params that it cannot follow. */
  public static FitRunner of(
      Params params, IntParam ranks, Param<String> backend, @Nullable Consumer<Progress> listener) {
    if (params instanceof HasAggregationDepth tree && params.isSet(tree.aggregationDepth())) {
      LOG.warn("{}: aggregationDepth has no effect, since ranks use no tree.", params.uid());
    }
    if (params instanceof HasMaxBlockSizeInMB sized
        && sized.getMaxBlockSizeInMB() * (1 << 20) > InstanceBlock.MAX_BYTES) {
      LOG.warn(
          "{}: blocks are kept to 1 MB, below maxBlockSizeInMB, since they then stay in cache.",
          params.uid());
    }
    boolean stores = params.hasParam(STORAGE_LEVEL) && params.isSet(params.getParam(STORAGE_LEVEL));
    return new FitRunner(
        params.uid(),
        params.isDefined(ranks) ? (Integer) params.getOrDefault(ranks) : null,
        params.isDefined(backend) ? params.getOrDefault(backend) : null,
        stores
            ? StorageLevel.fromString((String) params.getOrDefault(params.getParam(STORAGE_LEVEL)))
            : null,
        listener);
  }

  /** Fits the data. Input that cannot be fitted gives an {@link IllegalArgumentException}. */
  public <D, R extends Serializable> R run(
      Dataset<?> data, RowEncoder<D> encoder, Class<R> type, FitAlgorithm<D, R> algorithm) {
    JavaRDD<Product> blocks = encoder.encode(data);
    XcclJob<Product> job =
        SparkXccl.over(blocks, data.sparkSession())
            .evenShares()
            .copyRows(false)
            .onProgress(this::report);
    job = ranks == null ? job : job.ranks(ranks);
    job = job.backend(chooseBackend(data.sparkSession()));
    boolean reportsAll = listener != null;
    if (storage != null) {
      blocks.persist(storage);
    }
    try {
      byte[] result =
          job.runResumable((comm, ownBlocks, savepoint) -> {
            boolean isRoot = comm.rank() == 0;
            FitProgress progress = new FitProgress(isRoot, reportsAll);
            FitContext context = new FitContext(progress, new FitCheckpoint(isRoot, savepoint));
            R fitted;
            try (ThreadTeam threads = new ThreadTeam(XcclContext.get().cores())) {
              fitted = algorithm.fit(encoder.decode(comm, threads, ownBlocks), context);
            }
            return isRoot
                ? JavaSerialization.write(new Outcome(fitted, progress.warnings()))
                : new byte[0];
          });
      Outcome outcome = JavaSerialization.read(result, Outcome.class);
      outcome.warnings.forEach(warning -> LOG.warn("{}: {}", name, warning));
      return type.cast(outcome.result);
    } catch (XcclJobException e) {
      InvalidInputException invalid =
          ExceptionUtils.throwableOfType(e, InvalidInputException.class);
      throw invalid == null ? e : new IllegalArgumentException(invalid.getMessage(), e);
    } finally {
      if (storage != null) {
        Blocks.unpersist(blocks);
      }
    }
  }

  /**
   * A fit's sums are in the CPU's memory, so {@code auto} means {@code cpu}: NCCL would only add
   * copies to and from a GPU.
   */
  private String chooseBackend(SparkSession session) {
    String key = ConfigEntry.BACKEND.key();
    String named =
        backend != null
            ? backend
            : session.conf().get(key, session.sparkContext().getConf().get(key, "auto"));
    String parsed = ConfigEntry.BACKEND.parse(named);
    return parsed.equals("auto") ? "cpu" : parsed;
  }

  private void report(Progress progress) {
    LOG.info(
        "{}: iteration {}, loss {}",
        name,
        progress.step(),
        progress.metrics().get(FitProgress.LOSS));
    if (listener != null) {
      listener.accept(progress);
    }
  }
}
