package org.xccl.gpu;

import java.util.List;
import java.util.Map;

/** The main job on real executors, one for each GPU, before and after one of them is killed. */
record SparkRun(int ranks, String errorOfKilledJob) implements Findings {
  static SparkRun on(List<String> settings, int gpus, Deadline deadline) {
    List<String> command = Child.java(SparkProgram.class, settings.toArray(String[]::new));
    try (Child driver = new Child("the Spark driver", command, Map.of())) {
      mainJob(driver, gpus, deadline);
      String error = driver.ask("kill", deadline);
      mainJob(driver, gpus, deadline);
      return new SparkRun(gpus, error);
    }
  }

  private static void mainJob(Child driver, int gpus, Deadline deadline) {
    int ranks = Integer.parseInt(driver.ask("main", deadline));
    if (ranks != gpus) {
      throw new Failed("The job had " + ranks + " ranks for " + gpus + " GPUs.");
    }
  }

  @Override
  public List<String> summary() {
    return List.of("equal to Spark's own results, before and after an executor was killed");
  }
}
