package org.xccl.job.checkpoint;

import java.io.EOFException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.ChecksumException;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.util.SerializableConfiguration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.xccl.common.Uninterruptibles;

/**
 * The files of a job's checkpoints, on any Hadoop file system.
 *
 * <pre>
 * checkpoint-NUMBER-WRITER/rank-0.bin, rank-1.bin, …  only rank 0's if all are the same
 * checkpoint-NUMBER-WRITER/manifest.json              renamed into place last; it makes the rest count
 * rows-NUMBER-WRITER/rank-0.bin, rank-1.bin, …        a big-endian 64-bit hash of each row, in order
 * </pre>
 *
 * <p>WRITER differs for each attempt, so a rank that is thought dead cannot spoil a later one.
 */
public record CheckpointFolder(String root, SerializableConfiguration hadoop)
    implements Serializable {
  static final String CHECKPOINT = "checkpoint";
  static final String ROWS = "rows";

  private static final Logger LOG = LoggerFactory.getLogger(CheckpointFolder.class);
  private static final String MANIFEST = "manifest.json";
  private static final Pattern NAME = Pattern.compile("(checkpoint|rows)-\\d{12}-[0-9a-f-]{36}");
  private static final List<Duration> RETRY_DELAYS =
      List.of(Duration.ofMillis(100), Duration.ofMillis(500), Duration.ofSeconds(2));

  interface Writer {
    void write(OutputStream out) throws IOException;
  }

  interface Reader<R> {
    R read(InputStream in) throws IOException;
  }

  private interface Access<R> {
    R run(FileSystem files) throws IOException;
  }

  static CheckpointFolder create(String path, Configuration hadoop) throws IOException {
    FileSystem files = new Path(path).getFileSystem(hadoop);
    Path root = files.makeQualified(new Path(path));
    if (!files.mkdirs(root)) {
      throw new IOException("it cannot be created");
    }
    return new CheckpointFolder(root.toString(), new SerializableConfiguration(hadoop));
  }

  static String name(String kind, long number, String writer) {
    return String.format(Locale.ROOT, "%s-%012d-%s", kind, number, writer);
  }

  static long numberOf(String name) {
    return Long.parseLong(name.split("-", 3)[1]);
  }

  /** The names of the checkpoints whose manifest is in place, the latest first. */
  List<String> committed() throws IOException {
    List<String> committed = new ArrayList<>();
    for (String name : list()) {
      if (name.startsWith(CHECKPOINT) && retrying(files -> files.exists(path(name, MANIFEST)))) {
        committed.add(0, name);
      }
    }
    return committed;
  }

  CheckpointManifest readManifest(String name) throws IOException {
    Path file = path(name, MANIFEST);
    return CheckpointManifest.parse(read(file, InputStream::readAllBytes), file.toString());
  }

  byte[] readState(String name, CheckpointManifest manifest, int rank) throws IOException {
    int owner = manifest.isShared() ? 0 : rank;
    byte[] state = read(rankFile(name, owner), InputStream::readAllBytes);
    if (!DigestUtils.sha256Hex(state).equals(manifest.sha256().get(owner))) {
      throw new DamagedFileException(rankFile(name, owner), "its checksum is wrong");
    }
    return state;
  }

  <R> R readRankFile(String name, int rank, Reader<R> reader) throws IOException {
    return read(rankFile(name, rank), reader);
  }

  InputStream openRankFile(String name, int rank) throws IOException {
    return retrying(files -> files.open(rankFile(name, rank)));
  }

  void writeRankFile(String name, int rank, Writer writer) throws IOException {
    write(rankFile(name, rank), writer);
  }

  /** Makes a checkpoint count, once every rank has written its state. */
  void commit(String name, CheckpointManifest manifest) throws IOException {
    for (int rank = 0; rank < manifest.sha256().size(); rank++) {
      Path state = rankFile(name, rank);
      if (!retrying(files -> files.exists(state))) {
        throw new IOException(
            "rank 0 cannot see what rank "
                + rank
                + " wrote. Use a folder that every executor and the driver share");
      }
    }
    Path draft = path(name, MANIFEST + ".draft");
    Path target = path(name, MANIFEST);
    write(draft, out -> out.write(manifest.toJson()));
    retrying(files -> {
      // A rename that reported an error may still have happened.
      if (!files.exists(target) && !files.rename(draft, target)) {
        throw new IOException("renaming " + draft + " failed");
      }
      return target;
    });
  }

  /** Deletes what is numbered between these two, unfinished checkpoints too, except the kept. */
  void prune(long after, long before, Set<String> kept) {
    try {
      for (String name : list()) {
        if (numberOf(name) > after && numberOf(name) < before && !kept.contains(name)) {
          retrying(files -> files.delete(new Path(root, name), true));
        }
      }
    } catch (IOException e) {
      LOG.warn("Old checkpoints in {} could not be deleted: {}", root, e.toString());
    }
  }

  private List<String> list() throws IOException {
    return Stream.of(retrying(files -> files.listStatus(new Path(root))))
        .map(status -> status.getPath().getName())
        .filter(NAME.asMatchPredicate())
        .sorted()
        .toList();
  }

  private <R> R read(Path file, Reader<R> reader) throws IOException {
    return retrying(files -> {
      try (InputStream in = files.open(file)) {
        return reader.read(in);
      } catch (FileNotFoundException | ChecksumException | EOFException e) {
        throw new DamagedFileException(file, e.toString());
      }
    });
  }

  private void write(Path file, Writer writer) throws IOException {
    retrying(files -> {
      try (OutputStream out = files.create(file, true)) {
        writer.write(out);
      }
      return file;
    });
  }

  /** Remote file systems fail now and then, and a long job should not end for that. */
  private <R> R retrying(Access<R> access) throws IOException {
    for (int failures = 0; ; failures++) {
      try {
        return access.run(new Path(root).getFileSystem(hadoop.value()));
      } catch (IOException e) {
        if (e instanceof DamagedFileException
            || failures == RETRY_DELAYS.size()
            || Uninterruptibles.until(
                Thread.currentThread()::isInterrupted, RETRY_DELAYS.get(failures))) {
          throw e;
        }
        LOG.warn("Trying again after an error in {}: {}", root, e.toString());
      }
    }
  }

  private Path rankFile(String name, int rank) {
    return path(name, "rank-" + rank + ".bin");
  }

  private Path path(String name, String file) {
    return new Path(new Path(root, name), file);
  }
}
