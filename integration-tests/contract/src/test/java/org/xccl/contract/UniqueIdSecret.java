package org.xccl.contract;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.zip.CRC32;
import org.xccl.UniqueId;

/**
 * Reads the secret out of a unique id, which ends with the secret, the backend's id size and a
 * checksum.
 */
record UniqueIdSecret(UniqueId id) {
  private static final int BYTES = 32;

  byte[] bytes() {
    byte[] all = id.toBytes();
    int end = all.length - 2 * Integer.BYTES;
    return Arrays.copyOfRange(all, end - BYTES, end);
  }

  /**
   * A well-formed id for the same bootstrap server, as one who does not know the secret might make.
   */
  UniqueId guessedWrong() {
    byte[] all = id.toBytes();
    int end = all.length - Integer.BYTES;
    all[end - Integer.BYTES - 1]++;
    CRC32 checksum = new CRC32();
    checksum.update(all, 0, end);
    return UniqueId.fromBytes(ByteBuffer.wrap(all).putInt(end, (int) checksum.getValue()).array());
  }

  /** A part of it in each way that a program might print it. */
  List<String> spellings() {
    byte[] secret = bytes();
    List<String> spellings = new ArrayList<>();
    spellings.add(new String(secret, 0, 12, ISO_8859_1));
    spellings.add(HexFormat.of().formatHex(secret, 0, 12));
    spellings.add(HexFormat.of().withUpperCase().formatHex(secret, 0, 12));
    spellings.add(Arrays.toString(secret).substring(1, 40));
    for (int skew = 0; skew < 3; skew++) {
      spellings.add(
          Base64.getEncoder().encodeToString(Arrays.copyOfRange(secret, skew, skew + 12)));
    }
    return spellings;
  }
}
