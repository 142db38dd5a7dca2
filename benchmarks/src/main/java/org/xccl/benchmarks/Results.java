package org.xccl.benchmarks;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;

/** All the rounds of a run, summed up in one figure for each measurement. */
final class Results {
  private final List<Measurement> all = new ArrayList<>();

  Results(List<Measurement> measurements, ToDoubleFunction<double[]> choose) {
    measurements.stream()
        .collect(
            Collectors.groupingBy(
                each -> each.withValue(0), LinkedHashMap::new, Collectors.toList()))
        .forEach((what, rounds) ->
            all.add(
                what.withValue(
                    choose.applyAsDouble(
                        rounds.stream().mapToDouble(Measurement::value).toArray()))));
  }

  List<Measurement> all() {
    return all;
  }

  /** For each size, the least time among the peers and works that match these patterns. */
  SortedMap<Long, Double> best(String peers, int ranks, String works) {
    return all().stream()
        .filter(each ->
            each.peer().matches(peers) && each.ranks() == ranks && each.work().matches(works))
        .collect(Collectors.toMap(Measurement::bytes, Measurement::value, Math::min, TreeMap::new));
  }

  /** For each size that both have, how many times faster the first is than the second. */
  static SortedMap<Long, Double> speedUp(
      SortedMap<Long, Double> ours, SortedMap<Long, Double> theirs) {
    SortedMap<Long, Double> ratios = new TreeMap<>();
    theirs.forEach((bytes, micros) ->
        Optional.ofNullable(ours.get(bytes)).ifPresent(own -> ratios.put(bytes, micros / own)));
    return ratios;
  }
}
