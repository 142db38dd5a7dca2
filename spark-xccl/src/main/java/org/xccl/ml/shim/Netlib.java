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

  /** The Java version works out its constants on first use, which two threads must not share. */
  public static synchronized LAPACK lapack() {
    LAPACK lapack = LAPACK.getInstance();
    lapack.dlamch("E");
    return lapack;
  }
}
