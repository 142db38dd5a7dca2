package org.xccl.ml;

import java.util.Iterator;
import org.xccl.common.Iterators;
import scala.Product;
import scala.Tuple6;

/**
 * Blocks as Spark stores and moves them: as tuples of primitive arrays. Its serializers take those
 * without registration, and without a class loader that has this jar.
 */
final class StoredBlocks {
  private StoredBlocks() {}

  static Iterator<Product> encode(Iterator<InstanceBlock> blocks) {
    return Iterators.map(
        blocks,
        block ->
            new Tuple6<>(
                new long[] {block.firstId, block.rows, block.features},
                block.values,
                block.indices,
                block.starts,
                block.labels,
                block.weights));
  }

  static Iterable<InstanceBlock> decode(Iterable<Product> stored) {
    return () -> Iterators.map(stored.iterator(), StoredBlocks::decode);
  }

  private static InstanceBlock decode(Product tuple) {
    long[] header = (long[]) tuple.productElement(0);
    return new InstanceBlock(
        header[0],
        (int) header[1],
        (int) header[2],
        (double[]) tuple.productElement(1),
        (int[]) tuple.productElement(2),
        (int[]) tuple.productElement(3),
        (double[]) tuple.productElement(4),
        (double[]) tuple.productElement(5));
  }
}
