package org.xccl.job.retry;

/** Whether, and how, a job may run again after an attempt has failed. */
public enum Retry {
  /** The same would happen again. */
  NEVER,
  /** An executor or a link was lost. Another try counts towards {@code maxAttempts}. */
  COUNTED,
  /** No function had started, so another try does not count as an attempt. */
  FREE,
  /** The checkpoint is damaged, and an earlier one may be whole. */
  FROM_EARLIER_CHECKPOINT,
  /** The checkpoint was saved from other rows, so only a job that asked for it goes on. */
  AS_WARM_START,
  /** The input has the checkpoint's rows, but they came to other ranks or in another order. */
  WITH_SAVED_SHARES
}
