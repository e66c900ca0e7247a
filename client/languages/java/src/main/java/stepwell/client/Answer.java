package stepwell.client;

import static java.util.Objects.requireNonNullElse;

import org.jspecify.annotations.Nullable;

/**
 * What a command got. A refusal has {@code code} and {@code message}, and has changed nothing.
 *
 * @param reply what a conversation said to a message
 * @param task the task that a conversation now waits for
 */
public record Answer(
        boolean ok,
        @Nullable String code,
        @Nullable String message,
        @Nullable String reply,
        @Nullable String task) {
    static final Answer ACCEPTED = new Answer(true, null, null, null, null);

    static Answer refusal(String code, String message) {
        return new Answer(false, code, message, null, null);
    }

    /** Throws a refusal as a {@link StepwellException}. */
    public Answer orThrow() {
        if (ok) return this;
        throw new StepwellException(requireNonNullElse(code, "INTERNAL"), requireNonNullElse(message, ""));
    }
}
