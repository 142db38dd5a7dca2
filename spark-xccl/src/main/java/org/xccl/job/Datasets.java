package org.xccl.job;

import java.util.List;
import java.util.Set;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.SparseVector;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;
import org.xccl.ReduceOp;
import org.xccl.job.internals.DatasetRows;
import org.xccl.job.internals.ScalaBridge;

/** The part of the job layer that needs Spark SQL, which an application on Spark core may lack. */
final class Datasets {
  private Datasets() {}

  static <T> XcclJob<T> jobOver(Dataset<T> data) {
    SparkSession session = data.sparkSession();
    return new XcclJob<>(
        session.sparkContext(), data::toJavaRDD, () -> sourceOf(data), settingsOf(session));
  }

  static <T> XcclJob<T> jobOver(JavaRDD<T> data, SparkSession session) {
    return new XcclJob<>(data, settingsOf(session));
  }

  private static Settings settingsOf(SparkSession session) {
    return Settings.of(
        session.sparkContext().getConf(), ScalaBridge.toMap(session.conf().getAll()));
  }

  /** Ranks read a cached Dataset's own batches, and decode them in each epoch. */
  private static <T> InputSource<T> sourceOf(Dataset<T> data) {
    return DatasetRows.cacheOf(data)
        .map(
            cache ->
                new InputSource<>(cache.rows(), false, cache.batches(), cache.decoder()::decode))
        .orElseGet(() -> InputSource.of(DatasetRows.distinctObjects(data), false));
  }

  static double[] allReduce(Dataset<?> frame, String column, ReduceOp op) {
    List<String> columns = List.of(frame.columns());
    // A column's own name may hold dots, which select() would take for a path into a struct.
    Dataset<Row> selected =
        frame.select(columns.contains(column) ? "`" + column.replace("`", "``") + "`" : column);
    DataType type = selected.schema().fields()[0].dataType();
    VectorFold.Adder<Row> adder;
    if (type instanceof ArrayType array
        && Set.of(DataTypes.DoubleType, DataTypes.FloatType).contains(array.elementType())) {
      adder =
          (partial, row, partition) ->
              partial.add(
                  toDoubles(VectorFold.present(row.isNullAt(0) ? null : row.getList(0))),
                  1,
                  partition);
    } else if (type.equals(SQLDataTypes.VectorType())) {
      adder =
          (partial, row, partition) ->
              addVector(partial, VectorFold.present(row.getAs(0)), partition);
    } else {
      throw new IllegalArgumentException(
          "The column "
              + column
              + " is "
              + type.catalogString()
              + ", but must be an org.apache.spark.ml Vector, array<double> or array<float>.");
    }
    return jobOver(selected).allReduce(new VectorFold<>(op, adder));
  }

  private static void addVector(Partial partial, Vector vector, int partition) {
    if (vector instanceof SparseVector sparse) {
      partial.addSparse(sparse.size(), sparse.indices(), sparse.values(), partition);
    } else {
      partial.add(vector.toArray(), 1, partition);
    }
  }

  private static double[] toDoubles(List<@Nullable Number> numbers) {
    double[] values = new double[numbers.size()];
    int index = 0;
    for (Number number : numbers) {
      if (number == null) {
        throw new VectorFold.BadRow("has a null at element " + index);
      }
      values[index++] = number.doubleValue();
    }
    return values;
  }
}
