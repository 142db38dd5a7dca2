package org.xccl.ml.data;

import static org.apache.spark.sql.functions.col;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.param.shared.HasFeaturesCol;
import org.apache.spark.ml.param.shared.HasLabelCol;
import org.apache.spark.ml.param.shared.HasMaxBlockSizeInMB;
import org.apache.spark.ml.param.shared.HasWeightCol;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NumericType;
import org.xccl.common.Preconditions;

/**
 * Which columns a fit reads, and what they may hold.
 *
 * @param label the label column's name, or empty if the fit has none
 * @param weight the weight column's name, or empty if the fit has none
 * @param classes if above 0, each label must be a whole number from 0 to {@code classes - 1};
 *     otherwise it may be any finite number
 * @param unitLength whether to scale each row to length 1
 * @param blockBytes the most bytes that one block's values may take
 */
public record InputColumns(
    String features, String label, String weight, int classes, boolean unitLength, int blockBytes)
    implements Serializable {

  public static InputColumns of(String features, String label, String weight) {
    return new InputColumns(features, label, weight, 0, false, InstanceBlock.MAX_BYTES);
  }

  public static <P extends HasFeaturesCol & HasWeightCol & HasMaxBlockSizeInMB> InputColumns of(
      P params) {
    double megabytes = params.getMaxBlockSizeInMB();
    return new InputColumns(
        params.getFeaturesCol(),
        params instanceof HasLabelCol labelled ? labelled.getLabelCol() : "",
        params.isDefined(params.weightCol()) ? params.getWeightCol() : "",
        0,
        false,
        megabytes == 0
            ? InstanceBlock.MAX_BYTES
            : (int) Math.min(InstanceBlock.MAX_BYTES, megabytes * (1 << 20)));
  }

  public InputColumns withClasses(int limit) {
    return new InputColumns(features, label, weight, limit, unitLength, blockBytes);
  }

  public InputColumns withUnitLength(boolean scaled) {
    return new InputColumns(features, label, weight, classes, scaled, blockBytes);
  }

  /** Refuses columns of the wrong type, for fits that have no stock estimator to do so. */
  public void checkTypes(Dataset<?> data) {
    DataType type = typeOf(data, features);
    Preconditions.check(
        type.equals(SQLDataTypes.VectorType()), "%s must be a vector, but is %s.", features, type);
    checkNumeric(data, label);
    if (!weight.isEmpty()) {
      checkNumeric(data, weight);
    }
  }

  private static void checkNumeric(Dataset<?> data, String name) {
    DataType type = typeOf(data, name);
    Preconditions.check(type instanceof NumericType, "%s must be numeric, but is %s.", name, type);
  }

  private static DataType typeOf(Dataset<?> data, String name) {
    return data.select(column(data, name)).schema().fields()[0].dataType();
  }

  /** Selects the features, and then the label and the weight as doubles, where the fit has them. */
  Dataset<?> select(Dataset<?> data) {
    List<Column> columns = new ArrayList<>(List.of(column(data, features)));
    for (String name : List.of(label, weight)) {
      if (!name.isEmpty()) {
        columns.add(column(data, name).cast(DataTypes.DoubleType));
      }
    }
    return data.select(columns.toArray(Column[]::new));
  }

  /**
   * Quotes the name of a top-level column, since Spark would take any dots in it for a path into a
   * struct.
   */
  private static Column column(Dataset<?> data, String name) {
    boolean own = Arrays.asList(data.columns()).contains(name);
    return col(own ? "`" + name.replace("`", "``") + "`" : name);
  }
}
