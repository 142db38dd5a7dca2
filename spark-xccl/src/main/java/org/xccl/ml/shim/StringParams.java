package org.xccl.ml.shim;

import org.apache.commons.lang3.reflect.ConstructorUtils;
import org.apache.spark.ml.param.Param;
import org.xccl.XcclException;
import scala.reflect.ClassTag;

/**
 * Makes params that hold a string. It uses reflection, because their constructor takes an extra
 * class tag in Spark 4.0.0 and in no other release.
 */
public final class StringParams {
  private static final boolean TAKES_TAG =
      ConstructorUtils.getAccessibleConstructor(
              Param.class, String.class, String.class, String.class, ClassTag.class)
          != null;

  private StringParams() {}

  /** {@code parent} is the id of the estimator that has the param. */
  @SuppressWarnings("unchecked")
  public static Param<String> create(String parent, String name, String doc) {
    Object[] arguments =
        TAKES_TAG
            ? new Object[] {parent, name, doc, scala.reflect.ClassTag$.MODULE$.apply(String.class)}
            : new Object[] {parent, name, doc};
    try {
      return ConstructorUtils.invokeConstructor(Param.class, arguments);
    } catch (ReflectiveOperationException e) {
      throw new XcclException("This version of Spark is not supported: " + e, e);
    }
  }
}
