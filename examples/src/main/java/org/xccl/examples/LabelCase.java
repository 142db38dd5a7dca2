package org.xccl.examples;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lower;
import static org.apache.spark.sql.functions.max;
import static org.apache.spark.sql.functions.min;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * What to do with labels that differ only in case. ROSE among many rose is a slip, but the letters
 * a and A may be two classes, so by default the user is asked.
 */
enum LabelCase {
  REFUSE,
  IGNORE,
  KEEP;

  /** Reads the value of the option {@code labelCase}. */
  static LabelCase named(String name) {
    for (LabelCase each : values()) {
      if (each.name().equalsIgnoreCase(name)) {
        return each;
      }
    }
    throw new IllegalArgumentException(
        "labelCase must be refuse, ignore or keep, but is " + name + ".");
  }

  /** Returns the rows with one spelling for each class in the named column. */
  Dataset<Row> apply(Dataset<Row> rows, String column) {
    if (this == REFUSE) {
      checkSpellings(rows, column);
    }
    return this == IGNORE ? rows.withColumn(column, lower(col(column))) : rows;
  }

  private static void checkSpellings(Dataset<Row> rows, String column) {
    Dataset<Row> clashes =
        rows.groupBy(lower(col(column)))
            .agg(min(column).as("one"), max(column).as("other"))
            .where("one != other");
    for (Row clash : clashes.takeAsList(1)) {
      throw new IllegalArgumentException(
          ("The labels \"%s\" and \"%s\" differ only in case. Correct one, or add labelCase=ignore"
                  + " to make them one class, or labelCase=keep to make them two.")
              .formatted(clash.getString(1), clash.getString(2)));
    }
  }
}
