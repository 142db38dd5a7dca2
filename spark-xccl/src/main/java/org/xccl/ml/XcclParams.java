package org.xccl.ml;

import org.apache.spark.ml.param.IntParam;
import org.apache.spark.ml.param.Param;
import org.apache.spark.ml.param.ParamValidators;
import org.apache.spark.ml.param.Params;
import org.xccl.ml.shim.StringParams;

/**
 * The params that the estimators here add to the stock ones. Unless they are set, the {@code
 * spark.xccl} settings of the same names decide.
 */
public interface XcclParams extends Params {
  // Each call makes a new Param, which works because params are equal if their owners and names
  // are. Fields would not work: the stock constructors look up all params before a subclass's
  // fields are set.

  /** The number of ranks. */
  default IntParam ranks() {
    return new IntParam(
        uid(),
        "ranks",
        "number of ranks (>= 1); overrides spark.xccl.ranks",
        ParamValidators.gtEq(1));
  }

  /**
   * {@code "auto"}, {@code "cpu"}, {@code "nccl"}, or a plugin's path on the executors. An
   * estimator computes on the CPU, so {@code "auto"} means {@code "cpu"}.
   */
  default Param<String> backend() {
    return StringParams.create(
        uid(),
        "backend",
        "auto (which means cpu), cpu, nccl, or a plugin's path; overrides spark.xccl.backend");
  }

  /** The value of {@link #ranks}, which must be set. */
  default int getRanks() {
    return (Integer) getOrDefault(ranks());
  }

  /** The value of {@link #backend}, which must be set. */
  default String getBackend() {
    return getOrDefault(backend());
  }
}
