package org.xccl.it;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.spark.api.java.function.FilterFunction;
import org.apache.spark.ml.Estimator;
import org.apache.spark.ml.classification.LogisticRegression;
import org.apache.spark.ml.feature.LabeledPoint;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.assertj.core.data.Offset;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.xccl.job.SparkXccl;
import org.xccl.job.XcclJobException;
import org.xccl.ml.XcclKMeans;
import org.xccl.ml.XcclLinearRegression;
import org.xccl.ml.XcclLinearSVC;
import org.xccl.ml.XcclLogisticRegression;
import org.xccl.ml.XcclPCA;

/** A Spark that lacks one of the internals that the library uses, as a vendor's fork may. */
@Tag("slow")
final class MissingInternalTest {
  /** Reached on the driver, by reflection, in the storing stage, in a rank, and as a class. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "taskIdToTaskSetManager",
        "submitJob",
        "putIterator",
        "lockForReading",
        "RpcUtils"
      })
  @SuppressWarnings("unchecked")
  void fitsFallBackAndJobsNameIt(String internal) throws ReflectiveOperationException {
    Thread thread = Thread.currentThread();
    ClassLoader usual = thread.getContextClassLoader();
    ClassLoader fork = new ForkDouble(internal, usual);
    thread.setContextClassLoader(fork);
    try {
      ((Consumer<String>)
              fork.loadClass(Application.class.getName()).getConstructor().newInstance())
          .accept(ForkDouble.misspell(internal));
    } finally {
      thread.setContextClassLoader(usual);
    }
  }

  @Test
  void noOtherFailureFallsBack() {
    try (TestCluster cluster = TestCluster.local(2).with("spark.xccl.fallback", "true");
        Log log = new Log(Application.LOGGER)) {
      Dataset<Row> rows = Application.rows(cluster);
      assertThatThrownBy(() -> new XcclLogisticRegression().setRanks(3).fit(rows))
          .hasMessageContaining("needs 3 ranks");
      Dataset<Row> unlinked =
          rows.filter(
              (FilterFunction<Row>)
                  row -> {
                    throw new NoSuchMethodError("org.apache.spark.SparkContext.gone()");
                  });
      assertThatThrownBy(() -> new XcclLogisticRegression().fit(unlinked))
          .hasMessageContaining("input could not be computed");
      assertThat(log.text()).isEmpty();
    }
  }

  /** Runs on the classes of {@link ForkDouble}. */
  public static final class Application implements Consumer<String> {
    static final String LOGGER = "org.xccl.ml.fit.StockFallback";

    static Dataset<Row> rows(TestCluster cluster) {
      return cluster
          .session()
          .createDataFrame(
              IntStream.range(0, 20)
                  .mapToObj(i -> new LabeledPoint(i % 2, Vectors.dense(i % 3, i % 2 + i % 5)))
                  .toList(),
              LabeledPoint.class);
    }

    @Override
    public void accept(String missing) {
      try (TestCluster cluster = TestCluster.local(2);
          Log log = new Log(LOGGER)) {
        Dataset<Row> rows = rows(cluster);
        assertThatThrownBy(() -> SparkXccl.over(cluster.numbers(4, 2)).run(Ranks::total))
            .isInstanceOf(XcclJobException.class)
            .hasMessageContainingAll("Spark lacks an internal", missing);
        assertThatThrownBy(() -> new XcclLogisticRegression().fit(rows))
            .hasMessageContainingAll(missing, "spark.xccl.fallback");

        cluster.session().conf().set("spark.xccl.fallback", true);
        assertThat(new XcclLogisticRegression().setMaxIter(2).fit(rows).coefficients().toArray())
            .containsExactly(
                new LogisticRegression().setMaxIter(2).fit(rows).coefficients().toArray(),
                Offset.offset(1e-12));
        assertThat(log.text()).containsOnlyOnce("MLlib's own fit").contains(missing);
        if (missing.startsWith("submit")) {
          for (Estimator<?> estimator :
              List.<Estimator<?>>of(
                  new XcclLinearRegression(),
                  new XcclLinearSVC().setMaxIter(1),
                  new XcclKMeans().setMaxIter(1),
                  new XcclPCA().setInputCol("features").setK(1))) {
            assertThat(estimator.fit(rows).transform(rows).count()).isEqualTo(20);
            assertThat(log.text()).containsOnlyOnce(estimator.uid());
          }
        }
      }
    }
  }

  /**
   * A test double of such a Spark. It loads the library with one name misspelt wherever it appears,
   * so the JVM finds that internal missing while Spark's own code still works.
   */
  private static final class ForkDouble extends ClassLoader {
    private final String internal;

    ForkDouble(String internal, ClassLoader parent) {
      super(parent);
      this.internal = internal;
    }

    /** The length stays, so that the class file is still valid. */
    static String misspell(String name) {
      return name.substring(0, name.length() - 1) + "_";
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve)
        throws ClassNotFoundException {
      Class<?> known = findLoadedClass(name);
      if (known != null) {
        return known;
      }
      try (InputStream in = getResourceAsStream(name.replace('.', '/') + ".class")) {
        if (in == null || !name.startsWith("org.xccl.")) {
          return super.loadClass(name, resolve);
        }
        byte[] bytes =
            new String(in.readAllBytes(), ISO_8859_1)
                .replace(internal, misspell(internal))
                .getBytes(ISO_8859_1);
        return defineClass(name, bytes, 0, bytes.length);
      } catch (IOException e) {
        throw new ClassNotFoundException(name, e);
      }
    }
  }
}
