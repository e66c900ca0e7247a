/** Starts and steers Stepwell instances through Temporal. Begin with {@link stepwell.client.Stepwell}. */
@NullMarked
package stepwell.client;

import org.jspecify.annotations.NullMarked;
