package org.xccl.job.checkpoint;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A checkpoint's {@code manifest.json}. The names of the components are the file's keys.
 *
 * @param sha256 of each rank's state, or of the one state that all ranks share
 * @param pieces the ids of each rank's splits. In format 1, empty if the ranks share a state
 * @param rows only in format 1: the row count of each partition that has rows
 * @param input from format 2
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record CheckpointManifest(
    int format,
    List<String> sha256,
    List<List<Integer>> pieces,
    @Nullable Map<Integer, Long> rows,
    @Nullable Input input)
    implements Serializable {
  static final int FORMAT = 2;

  private static final ObjectMapper JSON = new ObjectMapper();

  /**
   * The rows that the job had.
   *
   * @param fingerprint of all of them, in any order
   * @param shares a fingerprint of each rank's, in their order
   * @param rowHashes the folder that lists each rank's rows by their hashes
   * @param stateDependsOnRows whether the state is invalid on other shares
   * @param keepUpTo the number of the last checkpoint from other input, which is never deleted
   */
  public record Input(
      String fingerprint,
      List<String> shares,
      String rowHashes,
      boolean stateDependsOnRows,
      long keepUpTo)
      implements Serializable {}

  /**
   * Reads either format.
   *
   * @throws DamagedFileException if it is no manifest
   * @throws IOException if a later release wrote it
   */
  static CheckpointManifest parse(byte[] json, String file) throws IOException {
    try {
      JsonNode tree = JSON.readTree(json);
      JsonNode format = tree.path("format");
      if (!format.isMissingNode() && (format.asInt() < 1 || format.asInt() > FORMAT)) {
        throw new IOException(
            "%s has format \"%s\", and this release reads formats 1 and %s"
                .formatted(file, format.asText(), FORMAT));
      }
      CheckpointManifest manifest =
          format.isMissingNode() ? null : JSON.treeToValue(tree, CheckpointManifest.class);
      if (manifest == null || !manifest.isComplete()) {
        throw new DamagedFileException(file, "it is incomplete");
      }
      return manifest;
    } catch (JsonProcessingException e) {
      throw new DamagedFileException(file, e.getOriginalMessage());
    }
  }

  private boolean isComplete() {
    if (sha256 == null
        || sha256.isEmpty()
        || pieces == null
        || (!isShared() && sha256.size() != pieces.size())) {
      return false;
    }
    return format == 1
        ? rows != null
        : input != null
            && input.fingerprint != null
            && input.rowHashes != null
            && input.shares != null
            && input.shares.size() == pieces.size();
  }

  byte[] toJson() throws IOException {
    return JSON.writeValueAsBytes(this);
  }

  boolean isShared() {
    return sha256.size() == 1;
  }

  /** Whether only a job with as many ranks as {@link #pieces} has can restore it. */
  boolean fixesRankCount() {
    return !isShared() || (input != null && input.stateDependsOnRows);
  }
}
