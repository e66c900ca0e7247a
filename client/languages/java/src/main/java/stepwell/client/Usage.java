package stepwell.client;

/** Of models. {@code cachedTokens} are those of the input tokens that the provider had cached. */
public record Usage(long calls, long inputTokens, long cachedTokens, long outputTokens, double cost) {}
