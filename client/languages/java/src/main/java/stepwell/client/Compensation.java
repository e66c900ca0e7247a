package stepwell.client;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;

/** The argument of an activity that undoes a call. {@code result} is what that call gave. */
@JsonIgnoreProperties(ignoreUnknown = true)
public record Compensation<A, R>(A args, R result, String idempotencyKey) {}
