/**
 * Linear models: logistic regression, linear regression, the linear SVC, and users' own losses.
 * Each has a class whose name ends in {@code Algorithm}, and their iterative fits share {@link
 * org.xccl.ml.linear.LinearSolver}. Not a stable API.
 *
 * <p>It imports the shared packages, from {@code shim} to {@code fit}, and no other family.
 */
@NullMarked
package org.xccl.ml.linear;

import org.jspecify.annotations.NullMarked;
