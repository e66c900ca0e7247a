package stepwell.client;

import java.util.List;

/** How a completed instance ended. A {@code result} of JSON's null is null, unless it is read as a JsonNode. */
public record Result<T>(Status.Name status, T result, List<Warning> warnings, Usage usage) {}
