package org.xccl.job.metrics;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SequenceWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkContext;
import org.slf4j.LoggerFactory;
import org.xccl.job.event.TaskEvent;
import org.xccl.job.retry.AttemptFailedException;
import org.xccl.job.retry.Retry;
import org.xccl.job.shim.ScalaBridge;

/**
 * On the driver: writes one attempt's calls as they arrive, in the Chrome trace format. A rank is a
 * process there.
 */
public final class Timeline implements AutoCloseable {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final Path file;
  private final SequenceWriter events;

  public Timeline(SparkContext context, Configuration hadoop, String folder) {
    // Like a job's id, a new RDD's is unique in the application and grows.
    file =
        new Path(
            folder,
            context.applicationId()
                + "-"
                + context.emptyRDD(ScalaBridge.anyTag()).id()
                + ".trace.json");
    try {
      events =
          JSON.writer().writeValuesAsArray((OutputStream) file.getFileSystem(hadoop).create(file));
    } catch (IOException e) {
      throw new AttemptFailedException(
          "The timeline cannot be written to " + folder + ": " + e.getMessage(), e, Retry.NEVER);
    }
  }

  public void name(int rank, String name) {
    attempt(() ->
        events.write(
            Map.of("ph", "M", "name", "process_name", "pid", rank, "args", Map.of("name", name))));
  }

  public void add(int rank, List<TaskEvent.Span> spans) {
    attempt(() ->
        events.writeAll(
            spans.stream()
                .map(span ->
                    Map.of(
                        "ph",
                        "X",
                        "name",
                        span.method(),
                        "pid",
                        rank,
                        "tid",
                        rank,
                        "ts",
                        span.start() / 1e3,
                        "dur",
                        span.nanos() / 1e3,
                        "args",
                        Map.of("bytes", span.bytes(), "waiting_us", span.waitingNanos() / 1e3)))
                .toList()));
  }

  @Override
  public void close() {
    attempt(events::close);
  }

  private interface Write {
    void run() throws IOException;
  }

  /** A failure to write the trace must not fail the job. */
  private void attempt(Write write) {
    try {
      write.run();
    } catch (IOException e) {
      LoggerFactory.getLogger(Timeline.class)
          .warn("The timeline {} is incomplete: {}", file, e.toString());
    }
  }
}
