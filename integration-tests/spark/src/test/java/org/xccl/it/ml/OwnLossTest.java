package org.xccl.it.ml;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.xccl.it.ml.Compare.assertClose;

import java.io.IOException;
import java.io.ObjectInputStream;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.ml.regression.GeneralizedLinearRegression;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.xccl.it.TestCluster;
import org.xccl.job.Progress;
import org.xccl.job.SparkXccl;
import org.xccl.ml.Lbfgs;
import org.xccl.ml.LinearFit;
import org.xccl.ml.LinearSolution;
import org.xccl.ml.Minimum;

class OwnLossTest {
  @RegisterExtension static final TestCluster SPARK = TestCluster.local(3);

  @Test
  void aPoissonLossGivesMllibsPoissonRegression() {
    Dataset<Row> frame =
        Data.random(300, 4, 4, 0).map(p -> p.labelled(Math.abs(Math.rint(p.label())))).on(SPARK);
    List<Progress> seen = new ArrayList<>();
    LinearSolution ours =
        new LinearFit(
                (margins, label) -> {
                  double rate = Math.exp(margins[0]);
                  double loss = rate - label * margins[0];
                  margins[0] = rate - label;
                  return loss;
                })
            .weightCol("weight")
            .tol(1e-12)
            .onProgress(seen::add)
            .fit(frame);
    var stock =
        new GeneralizedLinearRegression().setFamily("poisson").setWeightCol("weight").fit(frame);
    assertClose(ours.coefficients().toArray(), stock.coefficients().toArray(), 1e-5);
    assertClose(ours.intercept(), stock.intercept(), 1e-5);
    assertThat(seen.stream().mapToDouble(each -> each.metrics().get("loss")).toArray())
        .isEqualTo(ours.objectiveHistory());
  }

  @Test
  void refusesALossThatIsNotFiniteAndAColumnOfAnotherType() {
    Dataset<Row> frame = Data.wine().on(SPARK);
    LinearFit fit = new LinearFit((margins, label) -> Double.NaN);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> fit.fit(frame))
        .withMessageContaining("must be finite at the start");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> fit.featuresCol("label").fit(frame))
        .withMessageContaining("label must be a vector");
  }

  /** An earlier build wrote the file with Java's serialisation. Never write it again. */
  @Test
  void opensASolutionThatAnEarlierBuildSerialised() throws IOException, ClassNotFoundException {
    try (var in =
        new ObjectInputStream(Files.newInputStream(Data.resource("linear-solution.ser")))) {
      LinearSolution solution = (LinearSolution) in.readObject();
      assertThat(solution.coefficients().toArray())
          .containsExactly(1.2099496305868427, 1.1014110940404456, -0.7757817732886455);
      assertThat(solution.intercept()).isEqualTo(-0.5677784250188216);
      assertThat(solution.objectiveHistory()).hasSize(4);
    }
  }

  @Test
  void findsTheEndOfRosenbrocksValleyOnEveryRank() {
    List<Minimum> found =
        SparkXccl.over(SPARK.numbers(2, 2))
            .run((comm, summands) ->
                new Lbfgs()
                    .tol(0)
                    .minimize(
                        comm,
                        new double[] {-1.2, 1},
                        (x, gradient) -> {
                          double sum = 0;
                          for (int summand : summands) {
                            double error = summand == 0 ? x[0] - 1 : 10 * (x[1] - x[0] * x[0]);
                            gradient[0] += 2 * error * (summand == 0 ? 1 : -20 * x[0]);
                            gradient[1] += summand == 0 ? 0 : 20 * error;
                            sum += error * error;
                          }
                          return sum;
                        }));
    assertThat(found).hasSize(3);
    assertClose(found.get(0).point(), new double[] {1, 1}, 1e-7);
    assertThat(found).allMatch(each -> Arrays.equals(each.point(), found.get(0).point()));
  }

  /** The large sizes are sharded among the ranks, with and without variables left over. */
  @ParameterizedTest
  @ValueSource(ints = {50, 60_000, 60_002})
  void meetsPenaltiesAndBoundsWhoseOptimumIsKnown(int size) {
    List<Minimum> found =
        SparkXccl.over(SPARK.numbers(0, 1))
            .run((comm, none) ->
                new Lbfgs()
                    .tol(1e-14)
                    .l1(i -> 1)
                    .l2(i -> i % 3)
                    .bounds(i -> -2, i -> 1.5)
                    .minimize(
                        comm,
                        new double[size],
                        (x, gradient) -> {
                          double sum = 0;
                          for (int i = comm.rank(); i < size; i += comm.size()) {
                            gradient[i] = x[i] - target(i);
                            sum += gradient[i] * gradient[i] / 2;
                          }
                          return sum;
                        }));
    double[] expected = new double[size];
    for (int i = 0; i < size; i++) {
      double shrunk = Math.copySign(Math.max(0, Math.abs(target(i)) - 1), target(i)) / (1 + i % 3);
      expected[i] = Math.max(-2, Math.min(1.5, shrunk));
    }
    found.forEach(each -> assertClose(each.point(), expected, 1e-6));
  }

  private static double target(int i) {
    return 5 * Math.sin(i);
  }
}
