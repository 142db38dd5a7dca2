package org.xccl.ml.shim;

import dev.ludovic.netlib.blas.BLAS;
import dev.ludovic.netlib.lapack.LAPACK;

/** The linear algebra that Spark ships: native where it is installed, and otherwise Java. */
public final class Netlib {
  private Netlib() {}

  /** MLlib's own instance, so that Spark's settings for native libraries hold for us too. */
  public static BLAS blas() {
    return org.apache.spark.ml.linalg.BLAS$.MODULE$.nativeBLAS();
  }

  /**
   * The Java version of LAPACK computes its machine constants on first use, and that is not
   * thread-safe. So this method triggers it under a lock.
   */
  public static synchronized LAPACK lapack() {
    LAPACK lapack = LAPACK.getInstance();
    lapack.dlamch("E");
    return lapack;
  }
}
