package org.xccl.job;

import java.util.List;
import java.util.Set;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;
import org.xccl.ReduceOp;
import org.xccl.job.internals.ScalaBridge;

/** The part of the job layer that needs Spark SQL, which an application on Spark core may lack. */
final class Datasets {
  private Datasets() {}

  static <T> XcclJob<T> jobOver(Dataset<T> data) {
    return jobOver(data.toJavaRDD(), data.sparkSession());
  }

  static <T> XcclJob<T> jobOver(JavaRDD<T> data, SparkSession session) {
    return new XcclJob<>(
        data,
        Settings.of(session.sparkContext().getConf(), ScalaBridge.toMap(session.conf().getAll())));
  }

  static double[] allReduce(Dataset<?> frame, String column, ReduceOp op) {
    List<String> columns = List.of(frame.columns());
    // A column's own name may hold dots, which select() would take for a path into a struct.
    Dataset<Row> selected =
        frame.select(columns.contains(column) ? "`" + column.replace("`", "``") + "`" : column);
    DataType type = selected.schema().fields()[0].dataType();
    VectorFold.Reader<Row> reader;
    if (type instanceof ArrayType array
        && Set.of(DataTypes.DoubleType, DataTypes.FloatType).contains(array.elementType())) {
      reader = row -> row.isNullAt(0) ? null : toDoubles(row.getList(0));
    } else if (type.equals(SQLDataTypes.VectorType())) {
      reader = row -> row.isNullAt(0) ? null : row.<Vector>getAs(0).toArray();
    } else {
      throw new IllegalArgumentException(
          "The column "
              + column
              + " is "
              + type.catalogString()
              + ", but must be an org.apache.spark.ml Vector, array<double> or array<float>.");
    }
    return jobOver(selected).allReduce(new VectorFold<>(op, reader));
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
