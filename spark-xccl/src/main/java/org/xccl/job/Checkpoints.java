package org.xccl.job;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.util.SerializableConfiguration;
import org.jspecify.annotations.Nullable;
import org.xccl.Communicator;
import org.xccl.XcclBuffer;
import org.xccl.XcclException;

/**
 * A job's checkpoint folder, and the latest complete checkpoint in it. The driver looks that up
 * before each attempt, so all ranks restore the same one.
 *
 * <pre>
 * checkpoint-NUMBER-WRITER/rank-0.bin, rank-1.bin, …   only rank 0's if all are the same
 * checkpoint-NUMBER-WRITER/manifest.json               renamed into place last; it makes the rest count
 * </pre>
 *
 * @param writer differs for each attempt, so a rank that is thought dead cannot spoil a later one
 * @param rows how many each partition of the job's input has, leaving out the empty ones
 * @param latest the name of the latest checkpoint's folder
 */
record Checkpoints(
    String folder,
    SerializableConfiguration hadoop,
    String writer,
    Map<Integer, Long> rows,
    String latest,
    @Nullable Manifest manifest)
    implements Serializable {

  private static final int FORMAT = 1;
  private static final String MANIFEST = "manifest.json";
  private static final Pattern NAME = Pattern.compile("checkpoint-(\\d{12})-[0-9a-f-]{36}");
  private static final ObjectMapper JSON = new ObjectMapper();

  /**
   * Describes a checkpoint.
   *
   * @param sha256 of each rank's state, or of the one state that all ranks share
   * @param rows of the input, if the ranks' states differ
   * @param pieces which pieces of the input each rank had, if their states differ
   */
  record Manifest(
      int format, List<String> sha256, Map<Integer, Long> rows, List<List<Integer>> pieces)
      implements Serializable {}

  static @Nullable Checkpoints open(@Nullable String folder, Configuration hadoop) {
    if (folder == null) {
      return null;
    }
    try {
      FileSystem files = new Path(folder).getFileSystem(hadoop);
      Path root = files.makeQualified(new Path(folder));
      if (!files.mkdirs(root)) {
        throw new IOException("it cannot be created");
      }
      Checkpoints none =
          new Checkpoints(
              root.toString(),
              new SerializableConfiguration(hadoop),
              UUID.randomUUID().toString(),
              Map.of(),
              "",
              null);
      for (String name : none.list().descendingSet()) {
        if (files.exists(none.path(name, MANIFEST))) {
          return none.at(name, parse(none.read(name, MANIFEST)));
        }
      }
      return none;
    } catch (IOException e) {
      throw new XcclJobException(
          "The checkpoint folder " + folder + " cannot be used: " + e.getMessage(),
          e,
          XcclJobException.Outlook.HOPELESS);
    }
  }

  private static Manifest parse(byte[] json) throws IOException {
    JsonNode tree = JSON.readTree(json);
    if (tree.path("format").asInt() != FORMAT) {
      throw new IOException(
          "its latest "
              + MANIFEST
              + " has format \""
              + tree.path("format").asText()
              + "\", and this release reads format "
              + FORMAT);
    }
    Manifest manifest = JSON.treeToValue(tree, Manifest.class);
    if (manifest.sha256 == null
        || manifest.sha256.isEmpty()
        || manifest.rows == null
        || manifest.pieces == null) {
      throw new IOException("its latest " + MANIFEST + " is incomplete");
    }
    return manifest;
  }

  /** Each rank's pieces of the input, if its state may depend on them; otherwise empty. */
  List<List<Integer>> requiredDeal() {
    return manifest == null ? List.of() : manifest.pieces;
  }

  /** The rank count to run with, which states that differ between ranks fix. */
  Optional<Integer> ranksFor(Optional<Integer> wanted) {
    int saved = requiredDeal().size();
    if (manifest == null || saved == 0) {
      return wanted;
    }
    if (wanted.orElse(saved) != saved) {
      throw unsuited("this job has " + wanted.orElse(saved));
    }
    return Optional.of(saved);
  }

  /**
   * This folder for a job over these blocks, which must have the rows that the ranks' states go
   * with.
   */
  Checkpoints over(List<StoredInput.Block> blocks) {
    Map<Integer, Long> now = new TreeMap<>();
    blocks.stream()
        .filter(block -> block.weight() > 0)
        .forEach(block -> now.put(block.partition(), block.weight()));
    if (manifest != null && !requiredDeal().isEmpty() && !manifest.rows.equals(now)) {
      throw unsuited("the input's partitions no longer have the row counts that they had then");
    }
    return new Checkpoints(folder, hadoop, writer, now, latest, manifest);
  }

  private XcclJobException unsuited(String reason) {
    return new XcclJobException(
        "The checkpoint in "
            + folder
            + " holds a different state for each of "
            + requiredDeal().size()
            + " ranks, but "
            + reason
            + ". Run it as before, or use another folder.");
  }

  /** Saves on every rank at once, and returns this folder with the new checkpoint as its latest. */
  Checkpoints save(Communicator comm, byte[] state, List<List<Integer>> pieces) {
    Matcher last = NAME.matcher(latest);
    String name =
        String.format(
            Locale.ROOT,
            "checkpoint-%012d-%s",
            last.matches() ? Long.parseLong(last.group(1)) + 1 : 1,
            writer);
    byte[] digests = new byte[32 * comm.size()];
    comm.allGather(XcclBuffer.of(DigestUtils.sha256(state)), XcclBuffer.of(digests));
    List<String> sums =
        IntStream.range(0, comm.size())
            .mapToObj(rank -> HexFormat.of().formatHex(digests, 32 * rank, 32 * rank + 32))
            .toList();
    boolean shared = Set.copyOf(sums).size() == 1;
    Manifest next =
        new Manifest(
            FORMAT,
            shared ? List.of(sums.get(0)) : sums,
            shared ? Map.of() : rows,
            shared ? List.of() : pieces);
    try {
      if (!shared || comm.rank() == 0) {
        write(path(name, stateFile(comm.rank())), state);
      }
      comm.barrier();
      if (comm.rank() == 0) {
        commit(name, next);
      }
      comm.barrier();
    } catch (IOException e) {
      throw new XcclException("Cannot save a checkpoint in " + folder + ": " + e.getMessage(), e);
    }
    return at(name, next);
  }

  private void commit(String name, Manifest next) throws IOException {
    FileSystem files = files();
    for (int rank = 0; rank < next.sha256.size(); rank++) {
      if (!files.exists(path(name, stateFile(rank)))) {
        throw new IOException(
            "rank 0 cannot see what rank "
                + rank
                + " wrote. Use a folder that every executor and the driver share");
      }
    }
    Path draft = path(name, MANIFEST + ".draft");
    write(draft, JSON.writeValueAsBytes(next));
    if (!files.rename(draft, path(name, MANIFEST))) {
      throw new IOException("renaming " + draft + " failed");
    }
    // The one before stays, for a reader that has just chosen it. Unfinished ones go with the old.
    for (String old : list().headSet(name, false)) {
      if (!old.equals(latest)) {
        files.delete(new Path(folder, old), true);
      }
    }
  }

  Optional<byte[]> load(int rank) {
    if (manifest == null) {
      return Optional.empty();
    }
    int owner = manifest.sha256.size() == 1 ? 0 : rank;
    try {
      byte[] state = read(latest, stateFile(owner));
      if (!DigestUtils.sha256Hex(state).equals(manifest.sha256.get(owner))) {
        throw new IOException("it is damaged: its checksum is wrong");
      }
      return Optional.of(state);
    } catch (IOException e) {
      throw new XcclException(
          "Cannot restore " + path(latest, stateFile(owner)) + ": " + e.getMessage(), e);
    }
  }

  private Checkpoints at(String name, Manifest found) {
    return new Checkpoints(folder, hadoop, writer, rows, name, found);
  }

  private TreeSet<String> list() throws IOException {
    return Stream.of(files().listStatus(new Path(folder)))
        .map(FileStatus::getPath)
        .map(Path::getName)
        .filter(NAME.asMatchPredicate())
        .collect(Collectors.toCollection(TreeSet::new));
  }

  private byte[] read(String name, String file) throws IOException {
    try (InputStream in = files().open(path(name, file))) {
      return in.readAllBytes();
    }
  }

  private void write(Path path, byte[] bytes) throws IOException {
    try (OutputStream out = files().create(path, true)) {
      out.write(bytes);
    }
  }

  private static String stateFile(int rank) {
    return "rank-" + rank + ".bin";
  }

  private Path path(String name, String file) {
    return new Path(new Path(folder, name), file);
  }

  private FileSystem files() throws IOException {
    return new Path(folder).getFileSystem(hadoop.value());
  }
}
