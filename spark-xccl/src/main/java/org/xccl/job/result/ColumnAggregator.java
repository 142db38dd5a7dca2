package org.xccl.job.result;

import java.util.List;
import java.util.Set;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.SparseVector;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;
import org.xccl.ReduceOp;

/** Reduces a DataFrame's column of vectors or arrays. It needs Spark SQL and MLlib. */
public final class ColumnAggregator {
  private ColumnAggregator() {}

  /** For rows whose only column has this name and type. */
  public static Aggregator<Row> of(String column, DataType type, ReduceOp op) {
    VectorAggregator.Adder<Row> adder;
    if (type instanceof ArrayType array
        && Set.of(DataTypes.DoubleType, DataTypes.FloatType).contains(array.elementType())) {
      adder =
          (partial, row, partition) ->
              partial.add(
                  toDoubles(VectorAggregator.present(row.isNullAt(0) ? null : row.getList(0))),
                  1,
                  partition);
    } else if (type.equals(SQLDataTypes.VectorType())) {
      adder =
          (partial, row, partition) ->
              addVector(partial, VectorAggregator.present(row.getAs(0)), partition);
    } else {
      throw new IllegalArgumentException(
          "The column "
              + column
              + " is "
              + type.catalogString()
              + ", but must be an org.apache.spark.ml Vector, array<double> or array<float>.");
    }
    return new VectorAggregator<>(op, adder);
  }

  private static void addVector(PartialAggregate partial, Vector vector, int partition) {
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
        throw new BadRowException("has a null at element " + index);
      }
      values[index++] = number.doubleValue();
    }
    return values;
  }
}
