/**
 * K-means: the first centres by k-means||, and then Lloyd's iteration. Start at {@link
 * org.xccl.ml.kmeans.KMeansAlgorithm}. Not a stable API.
 *
 * <p>It imports {@code compute}, {@code data} and {@code fit}, and no other family.
 */
@NullMarked
package org.xccl.ml.kmeans;

import org.jspecify.annotations.NullMarked;
