package org.xccl.ml.shim;

import org.apache.spark.ml.util.MetadataUtils;
import org.apache.spark.sql.types.StructField;
import scala.Option;

/** What a label column's metadata says, read by MLlib's own rule so that the models agree. */
public final class Labels {
  private Labels() {}

  /** The number of classes, or 0 if the metadata does not say. */
  public static int declaredClasses(StructField label) {
    Option<Object> classes = MetadataUtils.getNumClasses(label);
    return classes.isEmpty() ? 0 : (Integer) classes.get();
  }
}
