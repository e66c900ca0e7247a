package stepwell.client;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.grpc.Context;
import io.temporal.client.WorkflowClient;
import io.temporal.client.WorkflowExecutionDescription;
import io.temporal.common.converter.RawValue;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a client and its instances share: the connection, the signing key and the time that a call may take. */
record Link(WorkflowClient client, @Nullable String signingKey, Duration timeout) {
    static final String DEFAULT_TENANT = "default";

    /** Counted until the instance takes the command in, so it must outlast a restart of the workflow workers. */
    private static final Duration SIGNATURE_LIFE = Duration.ofMinutes(10);

    private static final ScheduledThreadPoolExecutor DEADLINES = new ScheduledThreadPoolExecutor(
            1,
            new ThreadFactoryBuilder()
                    .setDaemon(true)
                    .setNameFormat("stepwell-deadlines")
                    .build());

    static {
        DEADLINES.setRemoveOnCancelPolicy(true);
    }

    /** A signature that came with the argument covers it as it is. */
    RawValue signed(String tenant, String id, String action, ObjectNode argument) {
        if (signingKey == null || argument.has("signature")) return Json.toPayload(argument);
        String signature = Signing.sign(
                signingKey, tenant, id, action, argument, Instant.now().plus(SIGNATURE_LIFE));
        return Json.toPayload(Json.with(argument, "signature", signature));
    }

    WorkflowExecutionDescription describe(String id) {
        return call(id, () -> client.newUntypedWorkflowStub(id).describe());
    }

    static Optional<String> memo(WorkflowExecutionDescription described, String key) {
        return Optional.ofNullable(described.getMemo(key, RawValue.class, RawValue.class))
                .map(value -> Json.read(value, String.class));
    }

    /** Around each call to Temporal about the instance {@code id}. */
    <T> T call(String id, Supplier<T> call) {
        try (var deadline = Context.current().withDeadlineAfter(timeout.toMillis(), TimeUnit.MILLISECONDS, DEADLINES)) {
            Context outer = deadline.attach();
            try {
                return call.get();
            } finally {
                deadline.detach(outer);
            }
        } catch (RuntimeException error) {
            throw Failures.translate(error, client, id);
        }
    }

    /** A record's own would show the key. */
    @Override
    public String toString() {
        return "Link";
    }
}
