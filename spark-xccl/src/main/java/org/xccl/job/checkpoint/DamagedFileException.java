package org.xccl.job.checkpoint;

import java.io.IOException;

/** A checkpoint's file is missing, or is not what was written. Reading it again would not help. */
final class DamagedFileException extends IOException {
  private static final long serialVersionUID = 1;

  DamagedFileException(Object file, String how) {
    super(file + " is damaged: " + how);
  }
}
