package org.xccl.ml.data;

import java.util.Iterator;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.xccl.Communicator;
import org.xccl.common.Iterators;
import org.xccl.job.shim.ScalaBridge;
import org.xccl.ml.compute.ThreadTeam;
import org.xccl.ml.shim.RowCursor;
import scala.Product;
import scala.Tuple6;

/** Stores feature vectors, with their labels and weights, as dense and sparse blocks. */
public record InstanceEncoder(InputColumns input) implements RowEncoder<TrainingData> {
  @Override
  public JavaRDD<Product> encode(Dataset<?> data) {
    JavaRDD<InstanceBlock> blocks =
        RowCursor.read(
            input.select(data), (partition, rows) -> new BlockIterator(input, partition, rows));
    return ScalaBridge.mapPartitions(blocks, InstanceEncoder::toTuples);
  }

  @Override
  public TrainingData decode(Communicator comm, ThreadTeam threads, Iterable<Product> blocks) {
    return TrainingData.of(
        comm, threads, () -> Iterators.map(blocks.iterator(), InstanceEncoder::fromTuple), input);
  }

  private static Iterator<Product> toTuples(Iterator<InstanceBlock> blocks) {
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

  private static InstanceBlock fromTuple(Product tuple) {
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
