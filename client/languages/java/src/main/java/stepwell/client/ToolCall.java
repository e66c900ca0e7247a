package stepwell.client;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;

/** The argument of an activity that is a tool. The key is the same for every attempt at one call. */
@JsonIgnoreProperties(ignoreUnknown = true)
public record ToolCall<A>(A args, String idempotencyKey) {}
