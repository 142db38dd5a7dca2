package org.xccl.ml;

import java.util.function.Consumer;
import org.apache.spark.ml.clustering.KMeans;
import org.apache.spark.ml.clustering.KMeansModel;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.util.Identifiable;
import org.apache.spark.sql.Dataset;
import org.jspecify.annotations.Nullable;
import org.xccl.job.Progress;
import org.xccl.ml.data.InputColumns;
import org.xccl.ml.data.InstanceEncoder;
import org.xccl.ml.fit.FitRunner;
import org.xccl.ml.fit.StockFallback;
import org.xccl.ml.kmeans.KMeansAlgorithm;
import org.xccl.ml.kmeans.KMeansParallelInit;
import org.xccl.ml.shim.Models;
import org.xccl.ml.shim.Summaries;

/**
 * {@link KMeans}, fitted inside one barrier stage. It takes the same params and returns the same
 * model class. A seed picks other first centres than it does in MLlib.
 */
public final class XcclKMeans extends KMeans implements XcclParams {
  private static final long serialVersionUID = 1;

  private transient @Nullable Consumer<Progress> listener;

  /** Makes an estimator with the stock defaults. */
  public XcclKMeans() {
    this(Identifiable.randomUID("xcclKMeans"));
  }

  /** Makes an estimator with the stock defaults and this id. */
  public XcclKMeans(String uid) {
    super(uid);
    // MLlib derives its default seed from the name of the class, which would give this subclass
    // another one.
    setDefault(seed(), (long) KMeans.class.getName().hashCode());
  }

  /** Loads a saved estimator of this class or of the stock one. */
  public static XcclKMeans load(String path) {
    KMeans saved = read().load(path);
    return saved.copyValues(new XcclKMeans(saved.uid()), ParamMap.empty());
  }

  @Override
  public KMeansModel fit(Dataset<?> data) {
    return StockFallback.fit(uid(), data, () -> fitOnRanks(data), () -> super.fit(data));
  }

  private KMeansModel fitOnRanks(Dataset<?> data) {
    transformSchema(data.schema());
    boolean cosine = getDistanceMeasure().equals("cosine");
    int rounds = getInitMode().equals("random") ? 0 : getInitSteps();
    KMeansAlgorithm algorithm =
        new KMeansAlgorithm(
            new KMeansParallelInit(getK(), rounds, getSeed(), cosine),
            getMaxIter(),
            getTol(),
            !getSolver().equals("row"));
    KMeansAlgorithm.State last =
        FitRunner.of(this, ranks(), backend(), listener)
            .run(
                data,
                new InstanceEncoder(InputColumns.of(this).withUnitLength(cosine)),
                KMeansAlgorithm.State.class,
                algorithm);
    KMeansModel model =
        Models.kMeans(uid(), last.centres(), getDistanceMeasure(), last.cost(), last.iterations());
    Summaries.attach(
        copyValues(model.setParent(this), ParamMap.empty()), data, last.iterations(), last.cost());
    return model;
  }

  @Override
  public XcclKMeans copy(ParamMap extra) {
    XcclKMeans copy = defaultCopy(extra);
    copy.listener = listener;
    return copy;
  }

  /** Sets {@link #ranks}. */
  public XcclKMeans setRanks(int value) {
    set(ranks(), value);
    return this;
  }

  /** Sets {@link #backend}. */
  public XcclKMeans setBackend(String value) {
    set(backend(), value);
    return this;
  }

  /**
   * Sets a listener that is called for each iteration, on the thread that called {@code fit}. Its
   * step is the iteration's number, and it has the metric {@code "loss"}. Copies of this estimator
   * keep the listener, but it is not saved.
   */
  public XcclKMeans onProgress(Consumer<Progress> value) {
    listener = value;
    return this;
  }

  // The stock setters are overridden only so that, in Java, a chain of them keeps this type.

  @Override
  public XcclKMeans setFeaturesCol(String value) {
    super.setFeaturesCol(value);
    return this;
  }

  @Override
  public XcclKMeans setPredictionCol(String value) {
    super.setPredictionCol(value);
    return this;
  }

  @Override
  public XcclKMeans setK(int value) {
    super.setK(value);
    return this;
  }

  @Override
  public XcclKMeans setInitMode(String value) {
    super.setInitMode(value);
    return this;
  }

  @Override
  public XcclKMeans setDistanceMeasure(String value) {
    super.setDistanceMeasure(value);
    return this;
  }

  @Override
  public XcclKMeans setInitSteps(int value) {
    super.setInitSteps(value);
    return this;
  }

  @Override
  public XcclKMeans setMaxIter(int value) {
    super.setMaxIter(value);
    return this;
  }

  @Override
  public XcclKMeans setTol(double value) {
    super.setTol(value);
    return this;
  }

  @Override
  public XcclKMeans setSeed(long value) {
    super.setSeed(value);
    return this;
  }

  @Override
  public XcclKMeans setWeightCol(String value) {
    super.setWeightCol(value);
    return this;
  }

  @Override
  public XcclKMeans setSolver(String value) {
    super.setSolver(value);
    return this;
  }

  @Override
  public XcclKMeans setMaxBlockSizeInMB(double value) {
    super.setMaxBlockSizeInMB(value);
    return this;
  }
}
