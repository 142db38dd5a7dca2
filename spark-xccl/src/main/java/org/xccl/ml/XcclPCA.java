package org.xccl.ml;

import java.util.function.Consumer;
import org.apache.spark.ml.feature.PCA;
import org.apache.spark.ml.feature.PCAModel;
import org.apache.spark.ml.linalg.DenseMatrix;
import org.apache.spark.ml.linalg.DenseVector;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.util.Identifiable;
import org.apache.spark.sql.Dataset;
import org.jspecify.annotations.Nullable;
import org.xccl.job.Progress;
import org.xccl.ml.data.InputColumns;
import org.xccl.ml.data.InstanceEncoder;
import org.xccl.ml.fit.FitRunner;
import org.xccl.ml.fit.StockFallback;
import org.xccl.ml.pca.Eigenpairs;
import org.xccl.ml.pca.PcaAlgorithm;
import org.xccl.ml.shim.Models;

/**
 * {@link PCA}, fitted inside one barrier stage. It takes the same params and returns the same model
 * class.
 */
public final class XcclPCA extends PCA implements XcclParams {
  private static final long serialVersionUID = 1;

  private transient @Nullable Consumer<Progress> listener;

  /** Makes an estimator with the stock defaults. */
  public XcclPCA() {
    this(Identifiable.randomUID("xcclPca"));
  }

  /** Makes an estimator with the stock defaults and this id. */
  public XcclPCA(String uid) {
    super(uid);
  }

  /** Loads a saved estimator of this class or of the stock one. */
  public static XcclPCA load(String path) {
    PCA saved = read().load(path);
    return saved.copyValues(new XcclPCA(saved.uid()), ParamMap.empty());
  }

  @Override
  public PCAModel fit(Dataset<?> data) {
    return StockFallback.fit(uid(), data, () -> fitOnRanks(data), () -> super.fit(data));
  }

  private PCAModel fitOnRanks(Dataset<?> data) {
    transformSchema(data.schema());
    Eigenpairs pairs =
        FitRunner.of(this, ranks(), backend(), listener)
            .run(
                data,
                new InstanceEncoder(InputColumns.of(getInputCol(), "", "")),
                Eigenpairs.class,
                new PcaAlgorithm(getK()));
    DenseMatrix components =
        new DenseMatrix(pairs.vectors().length / getK(), getK(), pairs.vectors());
    PCAModel model = Models.pca(uid(), components, new DenseVector(pairs.values()));
    return copyValues(model.setParent(this), ParamMap.empty());
  }

  @Override
  public XcclPCA copy(ParamMap extra) {
    XcclPCA copy = defaultCopy(extra);
    copy.listener = listener;
    return copy;
  }

  /** Sets {@link #ranks}. */
  public XcclPCA setRanks(int value) {
    set(ranks(), value);
    return this;
  }

  /** Sets {@link #backend}. */
  public XcclPCA setBackend(String value) {
    set(backend(), value);
    return this;
  }

  /**
   * Sets a listener that is called for each iteration, on the thread that called {@code fit}. Its
   * step is the iteration's number, and it has the metric {@code "loss"}. Copies of this estimator
   * keep the listener, but it is not saved.
   */
  public XcclPCA onProgress(Consumer<Progress> value) {
    listener = value;
    return this;
  }

  // The stock setters are overridden only so that, in Java, a chain of them keeps this type.

  @Override
  public XcclPCA setInputCol(String value) {
    super.setInputCol(value);
    return this;
  }

  @Override
  public XcclPCA setOutputCol(String value) {
    super.setOutputCol(value);
    return this;
  }

  @Override
  public XcclPCA setK(int value) {
    super.setK(value);
    return this;
  }
}
