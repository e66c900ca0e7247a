package stepwell.client;

import org.jspecify.annotations.Nullable;

/** Match on {@link #code()}: one of the engine's, or the {@code error} of an {@code end} node. */
public final class StepwellException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final String code;

    public StepwellException(String code, String message) {
        this(code, message, null);
    }

    public StepwellException(String code, String message, @Nullable Throwable cause) {
        super(code + ": " + message, cause);
        this.code = code;
    }

    public String code() {
        return code;
    }
}
