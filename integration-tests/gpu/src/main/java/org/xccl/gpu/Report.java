package org.xccl.gpu;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Supplier;
import org.xccl.gpu.Findings.Outcome;

/** Runs steps, and after each prints what it found and rewrites the JSON file. */
final class Report {
  record Step(String name, String layout, Outcome outcome, double seconds, Findings findings) {}

  record Contents(Outcome outcome, String started, boolean quick, List<Step> steps) {}

  record Failure(String error) implements Findings {
    @Override
    public Outcome outcome() {
      return Outcome.FAILED;
    }

    @Override
    public List<String> summary() {
      return List.of(error);
    }
  }

  private final Path file;
  private final boolean quick;
  private final Instant started = Instant.now();
  private final List<Step> steps = new ArrayList<>();

  Report(Path file, boolean quick) {
    this.file = file;
    this.quick = quick;
  }

  Outcome run(String name, String layout, Supplier<Findings> step) {
    System.out.println(name + ", " + layout);
    long start = System.nanoTime();
    Findings findings;
    try {
      findings = step.get();
    } catch (Failed | UncheckedIOException e) {
      findings = new Failure(String.valueOf(e.getMessage()));
    }
    double seconds = Math.round((System.nanoTime() - start) / 1e8) / 10.0;
    steps.add(new Step(name, layout, findings.outcome(), seconds, findings));
    findings.summary().forEach(line -> System.out.print(line.indent(2)));
    System.out.println("  " + findings.outcome() + " in " + seconds + " s");
    write(worst(Outcome.INCOMPLETE));
    return findings.outcome();
  }

  Outcome finish() {
    Outcome outcome = worst(Outcome.PASSED);
    write(outcome);
    System.out.println(outcome + ". The report is in " + file);
    return outcome;
  }

  private Outcome worst(Outcome atBest) {
    return steps.stream()
        .map(Step::outcome)
        .filter(outcome -> outcome.compareTo(atBest) > 0)
        .max(Comparator.naturalOrder())
        .orElse(atBest);
  }

  private void write(Outcome outcome) {
    try {
      new ObjectMapper()
          .writerWithDefaultPrettyPrinter()
          .writeValue(file.toFile(), new Contents(outcome, started.toString(), quick, steps));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
