package org.xccl.gpu;

import java.util.List;

/** What a step of the check found. The report holds each component. */
interface Findings {
  /** From best to worst. */
  enum Outcome {
    PASSED(0),
    INCOMPLETE(3),
    FAILED(1);

    final int exitStatus;

    Outcome(int exitStatus) {
      this.exitStatus = exitStatus;
    }
  }

  default Outcome outcome() {
    return Outcome.PASSED;
  }

  /** For the console. */
  List<String> summary();
}
