package org.xccl.job;

import org.jspecify.annotations.Nullable;
import org.xccl.XcclException;

/** A job failed. The message names the rank and the first cause, which is also the cause here. */
public final class XcclJobException extends XcclException {
  private static final long serialVersionUID = 1;

  /** Whether another attempt could do better. */
  enum Outlook {
    /** The same would happen again. */
    HOPELESS,
    /** An executor or a link was lost. */
    LOST,
    /** Nothing of the user's has run, so another try does not count as an attempt. */
    NOT_STARTED,
    /** An earlier checkpoint may be whole. */
    CHECKPOINT_DAMAGED,
    /** The checkpoint was saved from other rows. */
    CHECKPOINT_OF_OTHER_INPUT,
    /** The input has the checkpoint's rows, but they came to other ranks or in another order. */
    CHECKPOINT_OF_OTHER_SHARES
  }

  private final Outlook outlook;

  XcclJobException(String message) {
    this(message, null, Outlook.HOPELESS);
  }

  XcclJobException(String message, @Nullable Throwable cause, Outlook outlook) {
    super(message, cause);
    this.outlook = outlook;
  }

  Outlook outlook() {
    return outlook;
  }
}
