package org.xccl.benchmarks;

import com.fasterxml.jackson.databind.ObjectMapper;

/**
 * One line of a benchmark's output, in the form that the peers' programs print too.
 *
 * @param value microseconds for each call, unless the work's name gives another unit
 */
record Measurement(String peer, int ranks, String work, long bytes, double value) {
  static final ObjectMapper JSON = new ObjectMapper();

  Measurement withValue(double other) {
    return new Measurement(peer, ranks, work, bytes, other);
  }

  void print() {
    System.out.println(JSON.valueToTree(this).toString());
  }
}
