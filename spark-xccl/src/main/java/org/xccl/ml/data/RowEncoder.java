package org.xccl.ml.data;

import java.io.Serializable;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.xccl.Communicator;
import org.xccl.ml.compute.ThreadTeam;
import scala.Product;

/**
 * Decides the form in which a fit stores its rows, and in which its ranks read them. The rest of
 * the fitting path stores and moves the encoded blocks without looking inside them.
 *
 * @param <D> what a rank's algorithm gets as its data
 */
public interface RowEncoder<D> extends Serializable {
  /**
   * On the driver: describes how to turn the rows into blocks. Each block is a Scala tuple of
   * primitive arrays, since Spark's serializers take those without registration, and without a
   * class loader that has this jar. Any block may be given to any rank. A task that meets a bad row
   * throws {@link InvalidInputException}.
   */
  JavaRDD<Product> encode(Dataset<?> data);

  /**
   * A collective: makes a rank's data from the blocks that it was given. They may not fit in
   * memory, so the result should read them anew in each pass. The rank computes on {@code threads}.
   */
  D decode(Communicator comm, ThreadTeam threads, Iterable<Product> blocks);
}
