package org.xccl.ml.shim;

import dev.ludovic.netlib.blas.BLAS;
import dev.ludovic.netlib.blas.JavaBLAS;
import dev.ludovic.netlib.blas.NativeBLAS;
import dev.ludovic.netlib.lapack.JavaLAPACK;
import dev.ludovic.netlib.lapack.LAPACK;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.spark.SparkEnv;
import org.slf4j.LoggerFactory;
import org.xccl.job.shim.MissingInternalException;

/**
 * The linear algebra that Spark ships. A native library is used only if it is known to keep to one
 * thread: its own threads would multiply with a rank's, and their number would change the bits.
 */
public final class Netlib {
  /** MLlib's own instance, so that Spark's settings for native libraries hold for us too. */
  private static final BLAS MLLIB = org.apache.spark.ml.linalg.BLAS$.MODULE$.nativeBLAS();

  private static final boolean SINGLE_THREADED = isSingleThreaded();
  private static final BLAS FASTEST = SINGLE_THREADED ? MLLIB : JavaBLAS.getInstance();

  /** Whether {@link #fastestBlas} is built on Java's Vector API. */
  public static final boolean USES_VECTOR_API =
      FASTEST.getClass().getSimpleName().equals("VectorBLAS");

  private static final BLAS REPRODUCIBLE = USES_VECTOR_API ? scalarBlas() : FASTEST;

  static {
    if (MLLIB instanceof NativeBLAS && !SINGLE_THREADED) {
      LoggerFactory.getLogger(Netlib.class)
          .warn(
              "Fits on this executor use Java's BLAS, since the native one may start threads of its"
                  + " own. To use it, set spark.executorEnv.OPENBLAS_NUM_THREADS or"
                  + " spark.executorEnv.MKL_NUM_THREADS to 1; in local mode, export the variable.");
    }
  }

  private Netlib() {}

  /** A BLAS that gives the same bits whenever it is given the same arguments. */
  public static BLAS blas() {
    return REPRODUCIBLE;
  }

  /**
   * The same as {@link #blas}, unless it {@link #USES_VECTOR_API}. Then only routines that never
   * add up a vector's lanes are reproducible, because the order of that sum changes when the JIT
   * compiler takes over. Those include dgemv without transposition, and neither dgemm nor ddot.
   */
  public static BLAS fastestBlas() {
    return FASTEST;
  }

  /**
   * The Java version of LAPACK computes its machine constants on first use, and that is not
   * thread-safe. So this method triggers it under a lock.
   */
  public static synchronized LAPACK lapack() {
    LAPACK lapack = SINGLE_THREADED ? LAPACK.getInstance() : JavaLAPACK.getInstance();
    lapack.dlamch("E");
    return lapack;
  }

  /**
   * A library's own variable overrides OMP_NUM_THREADS. On a cluster, Spark sets that one to {@code
   * spark.task.cpus} unless the application does. Such a value does not count, or else the number
   * of cores would choose the BLAS, and with it the bits.
   */
  private static boolean isSingleThreaded() {
    List<String> limits =
        Stream.of("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
            .map(System::getenv)
            .filter(Objects::nonNull)
            .toList();
    if (!limits.isEmpty()) {
      return limits.stream().allMatch("1"::equals);
    }
    SparkEnv env = SparkEnv.get();
    boolean setByUser =
        env.executorId().equals("driver")
            || env.conf().contains("spark.executorEnv.OMP_NUM_THREADS");
    return setByUser && "1".equals(System.getenv("OMP_NUM_THREADS"));
  }

  /** The BLAS that Spark has without the Vector API. Its class is not public. */
  private static BLAS scalarBlas() {
    try {
      Method getInstance =
          Class.forName("dev.ludovic.netlib.blas.Java11BLAS").getMethod("getInstance");
      getInstance.setAccessible(true);
      return (BLAS) getInstance.invoke(null);
    } catch (ReflectiveOperationException e) {
      throw MissingInternalException.of(e);
    }
  }
}
