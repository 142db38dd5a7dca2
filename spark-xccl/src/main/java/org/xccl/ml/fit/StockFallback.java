package org.xccl.ml.fit;

import java.util.Optional;
import java.util.function.Supplier;
import org.apache.spark.sql.Dataset;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.xccl.XcclException;
import org.xccl.job.config.ConfigEntry;
import org.xccl.job.shim.MissingInternalException;

/** Runs the fit that an estimator inherits where Spark lacks an internal that ours needs. */
public final class StockFallback {
  private static final Logger LOG = LoggerFactory.getLogger(StockFallback.class);

  private StockFallback() {}

  /** Every other failure of our fit is thrown as it is. */
  public static <M> M fit(String name, Dataset<?> data, Supplier<M> ours, Supplier<M> stock) {
    try {
      return ours.get();
    } catch (RuntimeException | LinkageError e) {
      Optional<MissingInternalException> cause = MissingInternalException.behind(e);
      if (cause.isEmpty()) {
        throw e;
      }
      String missing = cause.get().getMessage();
      ConfigEntry<Boolean> entry = ConfigEntry.FALLBACK;
      if (!entry.parse(data.sparkSession().conf().get(entry.key(), entry.byDefault()))) {
        throw new XcclException(missing + ". " + entry.key() + "=true would run the stock fit.", e);
      }
      LOG.warn("{}: running MLlib's own fit, which is slower. {}", name, missing);
      return stock.get();
    }
  }
}
