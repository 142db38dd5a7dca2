package org.xccl.job;

import java.util.List;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.xccl.ReduceOp;
import org.xccl.job.config.JobConfig;
import org.xccl.job.input.InputSource;
import org.xccl.job.result.ColumnAggregator;
import org.xccl.job.shim.DatasetRows;
import org.xccl.job.shim.ScalaBridge;

/** The part of the job layer that needs Spark SQL, which an application on Spark core may lack. */
final class DatasetJobs {
  private DatasetJobs() {}

  static <T> XcclJob<T> jobOver(Dataset<T> data) {
    SparkSession session = data.sparkSession();
    return new XcclJob<>(
        session.sparkContext(), data::toJavaRDD, () -> sourceOf(data), settingsOf(session));
  }

  static <T> XcclJob<T> jobOver(JavaRDD<T> data, SparkSession session) {
    return new XcclJob<>(data, settingsOf(session));
  }

  private static JobConfig settingsOf(SparkSession session) {
    return JobConfig.of(
        session.sparkContext().getConf(), ScalaBridge.toMap(session.conf().getAll()));
  }

  /** Ranks read a cached Dataset's own batches, and decode them in each epoch. */
  private static <T> InputSource<T> sourceOf(Dataset<T> data) {
    return DatasetRows.cacheOf(data)
        .map(cache ->
            new InputSource<>(cache.rows(), false, cache.batches(), cache.decoder()::decode))
        .orElseGet(() -> InputSource.of(DatasetRows.distinctObjects(data), false));
  }

  static double[] allReduce(Dataset<?> frame, String column, ReduceOp op) {
    List<String> columns = List.of(frame.columns());
    // A column's own name may hold dots, which select() would take for a path into a struct.
    Dataset<Row> selected =
        frame.select(columns.contains(column) ? "`" + column.replace("`", "``") + "`" : column);
    return jobOver(selected)
        .allReduce(ColumnAggregator.of(column, selected.schema().fields()[0].dataType(), op));
  }
}
