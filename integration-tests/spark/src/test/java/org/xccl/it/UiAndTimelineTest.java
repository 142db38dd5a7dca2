package org.xccl.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.spark.scheduler.AccumulableInfo;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.xccl.Communicator;
import org.xccl.ReduceOp;
import org.xccl.XcclBuffer;
import org.xccl.job.SparkXccl;
import org.xccl.job.shim.ScalaBridge;

/** What a job shows in the Spark UI and on its timeline. */
final class UiAndTimelineTest {
  @RegisterExtension static final TestCluster CLUSTER = TestCluster.local(2);

  private static int straggle(Communicator comm, Iterable<Integer> rows) {
    Ranks.pause(300L * comm.rank());
    comm.allReduce(new float[1000], ReduceOp.SUM);
    comm.broadcast(XcclBuffer.of(new long[3]), 0);
    return 0;
  }

  @Test
  void theJobIsNamedAndEachTaskHasItsFigures() {
    List<String> descriptions = new CopyOnWriteArrayList<>();
    Map<Object, Map<String, Object>> ranks = new ConcurrentHashMap<>();
    CLUSTER
        .context()
        .sc()
        .addSparkListener(
            new SparkListener() {
              @Override
              public void onJobStart(SparkListenerJobStart job) {
                descriptions.add(job.properties().getProperty("spark.job.description"));
              }

              @Override
              public void onTaskEnd(SparkListenerTaskEnd task) {
                Map<String, Object> figures = new HashMap<>();
                ScalaBridge.<AccumulableInfo>toList(
                        ScalaBridge.call(task.taskInfo(), "accumulables"))
                    .forEach(each -> figures.put(each.name().get(), each.update().get()));
                ranks.put(figures.getOrDefault("xccl rank", "none"), figures);
              }
            });
    SparkXccl.over(CLUSTER.numbers(2, 2)).run(UiAndTimelineTest::straggle);
    Ranks.await(() -> ranks.containsKey(0L) && ranks.containsKey(1L));
    assertThat(descriptions)
        .containsExactly("xccl run: storing the input", "xccl run: 2 ranks on cpu");
    assertThat(ranks.get(1L))
        .containsEntry("xccl bytes moved", 4024L)
        .containsKeys("xccl ms in collectives", "xccl ms waiting");
    assertThat((long) ranks.get(0L).get("xccl ms waiting"))
        .isLessThanOrEqualTo((long) ranks.get(0L).get("xccl ms in collectives"));
    assertThat(CLUSTER.context().getLocalProperty("spark.job.description")).isNull();
  }

  @Test
  void theTimelineHasEachRanksCalls(@TempDir Path folder) throws IOException {
    SparkXccl.over(CLUSTER.numbers(2, 2))
        .timeline(folder.toString())
        .run(UiAndTimelineTest::straggle);
    File[] files = folder.toFile().listFiles((unused, name) -> name.endsWith(".trace.json"));
    assertThat(files).hasSize(1);
    List<JsonNode> events = Ranks.list(new ObjectMapper().readTree(files[0]));
    for (int rank : List.of(0, 1)) {
      assertThat(events)
          .filteredOn(event -> event.get("pid").asInt() == rank)
          .map(event ->
              event.get("ph").asText()
                  + " "
                  + event.get("name").asText()
                  + " "
                  + event.at("/args/bytes").asText())
          .containsExactly("M process_name ", "X allReduce 4000", "X broadcast 24", "X finish 0");
    }
  }
}
