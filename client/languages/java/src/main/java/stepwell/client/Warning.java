package stepwell.client;

import org.jspecify.annotations.Nullable;

public record Warning(String code, String message, @Nullable String node) {}
