package stepwell.client;

import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Splitter;
import io.temporal.api.enums.v1.WorkflowIdReusePolicy;
import io.temporal.client.WorkflowClient;
import io.temporal.client.WorkflowClientOptions;
import io.temporal.client.WorkflowExecutionAlreadyStarted;
import io.temporal.client.WorkflowOptions;
import io.temporal.common.converter.CodecDataConverter;
import io.temporal.common.converter.DefaultDataConverter;
import io.temporal.common.converter.RawValue;
import io.temporal.envconfig.ClientConfigProfile;
import io.temporal.serviceclient.WorkflowServiceStubs;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A typed face on a Temporal client. It is safe to share between threads. */
public final class Stepwell implements AutoCloseable {
    // A new JVM spends part of this on loading gRPC and TLS, which takes seconds where it has a fraction of a core.
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(15);
    private static final Duration CALL_TIMEOUT = Duration.ofSeconds(60);

    private final Link link;
    private final boolean ownsConnection;

    private Stepwell(Link link, boolean ownsConnection) {
        this.link = link;
        this.ownsConnection = ownsConnection;
    }

    /** Connects by Temporal's standard variables, STEPWELL_SIGNING_KEY and STEPWELL_ENCRYPTION_KEY. */
    public static Stepwell connect() {
        try {
            return connect(ClientConfigProfile.load());
        } catch (IOException error) {
            throw new StepwellException(
                    "INVALID_CONFIG", "Temporal's settings cannot be read: " + error.getMessage(), error);
        }
    }

    /** Connects by that profile, STEPWELL_SIGNING_KEY and STEPWELL_ENCRYPTION_KEY. */
    public static Stepwell connect(ClientConfigProfile profile) {
        var options = WorkflowClientOptions.newBuilder(profile.toWorkflowClientOptions());
        List<String> encryptionKeys = keysIn("STEPWELL_ENCRYPTION_KEY");
        if (!encryptionKeys.isEmpty()) {
            var cipher = new PayloadCipher(encryptionKeys);
            options.setDataConverter(new CodecDataConverter(DefaultDataConverter.STANDARD_INSTANCE, List.of(cipher)));
        }
        var service = WorkflowServiceStubs.newServiceStubs(profile.toWorkflowServiceStubsOptions());
        try {
            service.connect(CONNECT_TIMEOUT);
        } catch (RuntimeException error) {
            service.shutdownNow();
            throw Failures.unreachable(service.getOptions().getTarget(), error);
        }
        String signingKey = keysIn("STEPWELL_SIGNING_KEY").stream().findFirst().orElse(null);
        return new Stepwell(
                new Link(WorkflowClient.newInstance(service, options.build()), signingKey, CALL_TIMEOUT), true);
    }

    /** On a client of your own, which {@link #close} leaves open. It reads no variables. */
    public static Stepwell on(WorkflowClient temporal) {
        return new Stepwell(new Link(temporal, null, CALL_TIMEOUT), false);
    }

    /** The same connection, with another signing key or none. Whoever holds the key can act as anybody. */
    public Stepwell withSigningKey(@Nullable String key) {
        return new Stepwell(new Link(link.client(), key, link.timeout()), ownsConnection);
    }

    /** The same connection, with another bound on each call to Temporal. The wait for a result has none. */
    public Stepwell withCallTimeout(Duration timeout) {
        return new Stepwell(new Link(link.client(), link.signingKey(), timeout), ownsConnection);
    }

    public WorkflowClient temporal() {
        return link.client();
    }

    public Instance start(String process, @Nullable Object input) {
        return start(process, input, StartOptions.defaults());
    }

    /** {@code process} reads "purchase" or "purchase@3". {@code input} is whatever Jackson can write. */
    public Instance start(String process, @Nullable Object input, StartOptions options) {
        String id = requireNonNullElseGet(options.id(), () -> newId(process));
        String tenant = requireNonNullElse(options.tenant(), Link.DEFAULT_TENANT);
        ObjectNode argument =
                Json.with(Json.object().put("process", process), "input", requireNonNullElse(input, Map.of()));
        argument = Json.with(Json.with(argument, "actor", options.actor()), "tenant", options.tenant());
        String digest = Signing.digestOf(argument);
        Map<String, Object> memo = new HashMap<>(Map.of("process", process, "startedWith", digest));
        if (options.tenant() != null) memo.put("tenant", tenant);
        var workflow = WorkflowOptions.newBuilder()
                .setWorkflowId(id)
                .setTaskQueue("stepwell")
                .setWorkflowIdReusePolicy(WorkflowIdReusePolicy.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE)
                .setMemo(memo)
                .setStaticSummary(
                        summary(options.actor() == null ? process : process + ", started by " + options.actor()))
                .build();
        boolean isNew = startUnlessTaken(workflow, link.signed(tenant, id, "start", argument));
        if (!isNew && !Link.memo(link.describe(id), "startedWith").orElse("").equals(digest)) {
            throw new StepwellException(
                    "ALREADY_EXISTS", "An instance \"" + id + "\" exists, and was started with other arguments.");
        }
        return instance(id, tenant);
    }

    /** A signature names the tenant. It is looked up for an instance that a client or the HTTP server started. */
    public Instance instance(String id) {
        return new Instance(link, id, null);
    }

    public Instance instance(String id, String tenant) {
        return new Instance(link, id, tenant);
    }

    @Override
    public void close() {
        if (ownsConnection) temporal().getWorkflowServiceStubs().shutdown();
    }

    private boolean startUnlessTaken(WorkflowOptions workflow, RawValue argument) {
        return link.call(workflow.getWorkflowId(), () -> {
            try {
                temporal().newUntypedWorkflowStub("process", workflow).start(argument);
                return true;
            } catch (WorkflowExecutionAlreadyStarted taken) {
                return false;
            }
        });
    }

    private static String newId(String process) {
        return process.replaceFirst("@.*", "") + "-"
                + UUID.randomUUID().toString().substring(0, 13);
    }

    /** The Web UI reads it as Markdown. */
    private static String summary(String text) {
        int[] kept = text.replaceAll("[^\\p{L}\\p{N} ,.@-]", " ")
                .codePoints()
                .limit(100)
                .toArray();
        return new String(kept, 0, kept.length);
    }

    private static List<String> keysIn(String variable) {
        return Splitter.on(',')
                .trimResults()
                .omitEmptyStrings()
                .splitToList(System.getenv().getOrDefault(variable, ""));
    }
}
