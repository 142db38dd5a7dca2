package org.xccl.ml;

import java.io.Serializable;
import java.util.function.Consumer;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.ml.param.shared.HasAggregationDepth;
import org.apache.spark.sql.Dataset;
import org.apache.spark.storage.StorageLevel;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.xccl.job.Progress;
import org.xccl.job.SparkXccl;
import org.xccl.job.XcclJob;
import org.xccl.job.XcclJobException;

/**
 * On the driver: the path of every fit. It packs the rows, runs an algorithm on all ranks, and
 * brings back rank 0's result.
 *
 * @param name for the log
 * @param storage for the packed rows, in place of memory that spills to disk
 */
record Fitting(
    String name,
    @Nullable Integer ranks,
    @Nullable String backend,
    @Nullable StorageLevel storage,
    @Nullable Consumer<Progress> listener) {
  private static final Logger LOG = LoggerFactory.getLogger(Fitting.class);

  /** A param that only later releases of Spark have. */
  private static final String STORAGE_LEVEL = "intermediateStorageLevel";

  /** What every rank runs. Only rank 0's result counts. */
  interface Algorithm<R extends Serializable> extends Serializable {
    R fit(TrainingData data, Journal journal);
  }

  static Fitting of(XcclParams params, @Nullable Consumer<Progress> listener) {
    if (params instanceof HasAggregationDepth tree && params.isSet(tree.aggregationDepth())) {
      LOG.warn("{}: aggregationDepth has no effect, since ranks use no tree.", params.uid());
    }
    boolean stores = params.hasParam(STORAGE_LEVEL) && params.isSet(params.getParam(STORAGE_LEVEL));
    return new Fitting(
        params.uid(),
        params.isDefined(params.ranks()) ? params.getRanks() : null,
        params.isDefined(params.backend()) ? params.getBackend() : null,
        stores
            ? StorageLevel.fromString((String) params.getOrDefault(params.getParam(STORAGE_LEVEL)))
            : null,
        listener);
  }

  <R extends Serializable> R run(
      Dataset<?> data, Input input, Class<R> type, Algorithm<R> algorithm) {
    JavaRDD<Block> blocks = input.pack(data);
    XcclJob<Block> job = SparkXccl.over(blocks, data.sparkSession()).onProgress(this::show);
    job = ranks == null ? job : job.ranks(ranks);
    job = backend == null ? job : job.backend(backend);
    boolean reportsAll = listener != null;
    if (storage != null) {
      blocks.persist(storage);
    }
    try {
      byte[] result =
          job.runResumable(
              (comm, own, savepoint) -> {
                R fitted =
                    algorithm.fit(
                        TrainingData.of(comm, own, input),
                        new Journal(comm, savepoint, reportsAll));
                return comm.rank() == 0 ? Serial.write(fitted) : new byte[0];
              });
      return Serial.read(result, type);
    } catch (XcclJobException e) {
      BadInput bad = ExceptionUtils.throwableOfType(e, BadInput.class);
      throw bad == null ? e : new IllegalArgumentException(bad.getMessage(), e);
    } finally {
      if (storage != null && !blocks.context().isStopped()) {
        blocks.unpersist(false);
      }
    }
  }

  private void show(Progress progress) {
    LOG.info(
        "{}: iteration {}, loss {}", name, progress.step(), progress.metrics().get(Journal.LOSS));
    if (listener != null) {
      listener.accept(progress);
    }
  }
}
