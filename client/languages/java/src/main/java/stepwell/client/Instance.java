package stepwell.client;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.temporal.api.enums.v1.WorkflowExecutionStatus;
import io.temporal.client.WorkflowFailedException;
import io.temporal.client.WorkflowStub;
import io.temporal.client.WorkflowUpdateException;
import io.temporal.client.WorkflowUpdateStage;
import io.temporal.common.converter.RawValue;
import io.temporal.failure.ApplicationFailure;
import io.temporal.failure.CanceledFailure;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One instance. A refused command is an answer. Everything else that goes wrong throws a {@link StepwellException}. */
public final class Instance {
    private final Link link;
    private final String id;
    private final WorkflowStub workflow;
    private volatile @Nullable String tenant;

    Instance(Link link, String id, @Nullable String tenant) {
        this.link = link;
        this.id = id;
        this.tenant = tenant;
        this.workflow = link.client().newUntypedWorkflowStub(id);
    }

    public String id() {
        return id;
    }

    public Status status() {
        var described = link.describe(id);
        boolean isTerminated = described.getStatus() == WorkflowExecutionStatus.WORKFLOW_EXECUTION_STATUS_TERMINATED
                || described.getStatus() == WorkflowExecutionStatus.WORKFLOW_EXECUTION_STATUS_TIMED_OUT;
        if (!isTerminated) return query("status", Status.class);
        // A terminated run's own state, if it can be read at all, still says that it is waiting.
        try {
            return query("status", Status.class).terminated();
        } catch (StepwellException unreadable) {
            return Status.terminated(Link.memo(described, "process").orElse(""));
        }
    }

    public Layers context() {
        return query("context", Layers.class);
    }

    public Layers context(String branch) {
        try {
            return query("context", Layers.class, Json.toPayload(Json.object().put("branch", branch)));
        } catch (StepwellException error) {
            // Under encryption, Temporal hands on only this stand-in for the text of a failed query.
            if (!String.valueOf(error.getMessage()).endsWith("Encoded failure")) throw error;
            throw new StepwellException(error.code(), "No branch \"" + branch + "\" is open.", error);
        }
    }

    /** The answer that a command got, if it has had one. */
    public Optional<Answer> answer(String commandId) {
        return Optional.ofNullable(query("command", Answer.class, commandId));
    }

    /** Sends a command as an update. One about a descendant's task goes straight to that descendant. */
    public Answer send(Command<?> command) {
        ObjectNode argument = command.argument();
        String signedFor = link.signingKey() == null ? Link.DEFAULT_TENANT : findTenant();
        String owner = ownerOf(argument.path("task").asText()).orElse(id);
        if (!owner.equals(id)) return new Instance(link, owner, signedFor).send(command);
        if (!argument.has("commandId") && !argument.has("signature"))
            argument.put("commandId", UUID.randomUUID().toString());
        RawValue signed = link.signed(signedFor, id, command.name(), argument);
        try {
            return Json.read(update(command.name(), signed), Answer.class);
        } catch (WorkflowUpdateException error) {
            return lateAnswer(command.name(), argument, error);
        } catch (StepwellException error) {
            if (!error.code().equals("NOT_FOUND")) throw error;
            return lateAnswer(command.name(), argument, error);
        }
    }

    public Answer cancel() {
        if (link.describe(id).getStatus() != WorkflowExecutionStatus.WORKFLOW_EXECUTION_STATUS_RUNNING) {
            return Answer.refusal("INSTANCE_CLOSED", "The instance has already ended.");
        }
        return link.call(id, () -> {
            workflow.cancel();
            return Answer.ACCEPTED;
        });
    }

    public Result<JsonNode> result() {
        return result(JsonNode.class);
    }

    /** Waits for the end. A failed instance throws its code; any other end throws CANCELLED or TERMINATED. */
    public <T> Result<T> result(Class<T> type) {
        try {
            JsonNode wire = Json.read(workflow.getResult(RawValue.class), JsonNode.class);
            Result<?> ended = Json.convert(wire, Result.class);
            return new Result<>(
                    ended.status(), Json.convert(wire.path("result"), type), ended.warnings(), ended.usage());
        } catch (WorkflowFailedException error) {
            if (error.getCause() instanceof ApplicationFailure failure) {
                throw new StepwellException(
                        requireNonNullElse(failure.getType(), "INTERNAL"), failure.getOriginalMessage(), error);
            }
            Status.Name how =
                    error.getCause() instanceof CanceledFailure ? Status.Name.CANCELLED : Status.Name.TERMINATED;
            throw new StepwellException(how.name(), "Instance \"" + id + "\" was " + wordFor(how) + ".", error);
        } catch (RuntimeException error) {
            throw Failures.translate(error, link.client(), id);
        }
    }

    /** Asks for the status until {@code wanted} holds or the instance has ended. Throws TIMEOUT after {@code timeout}. */
    public Status waitFor(Predicate<Status> wanted, Duration timeout) throws InterruptedException {
        long began = System.nanoTime();
        for (long pauseMs = 20; ; pauseMs = Math.min(pauseMs * 3 / 2, 500)) {
            Status status = status();
            if (wanted.test(status) || status.status().isClosed()) return status;
            if (Duration.ofNanos(System.nanoTime() - began).compareTo(timeout) >= 0) {
                throw new StepwellException(
                        "TIMEOUT", "Instance \"" + id + "\" is still " + wordFor(status.status()) + ".");
            }
            Thread.sleep(pauseMs);
        }
    }

    public Task nextTask(Duration timeout) throws InterruptedException {
        return firstTask(task -> true, timeout);
    }

    /** The first open task at {@code node}. Throws INSTANCE_CLOSED if the instance ends without one. */
    public Task nextTask(String node, Duration timeout) throws InterruptedException {
        return firstTask(task -> node.equals(task.node()), timeout);
    }

    /** A descendant's task has an id that ends in {@code @} and the id of the instance that owns it. */
    static Optional<String> ownerOf(String taskId) {
        int at = taskId.indexOf('@');
        return at < 0 || at == taskId.length() - 1 ? Optional.empty() : Optional.of(taskId.substring(at + 1));
    }

    private Task firstTask(Predicate<Task> wanted, Duration timeout) throws InterruptedException {
        Status status = waitFor(now -> now.tasks().stream().anyMatch(wanted), timeout);
        String why = status.error() == null ? "." : ": " + status.error().message();
        return status.tasks().stream()
                .filter(wanted)
                .findFirst()
                .orElseThrow(() -> new StepwellException("INSTANCE_CLOSED", ended(status) + why));
    }

    /** In two steps, because Temporal's SDK would wait for the second without any bound. */
    private RawValue update(String name, RawValue argument) {
        return link.call(
                id,
                () -> workflow.startUpdate(name, WorkflowUpdateStage.ACCEPTED, RawValue.class, argument)
                        .getResult(link.timeout().toMillis(), TimeUnit.MILLISECONDS));
    }

    /** The update was not answered. An earlier sending of it may be the very thing that ended the instance. */
    private Answer lateAnswer(String name, ObjectNode argument, RuntimeException why) {
        Status status = status();
        if (status.status() != Status.Name.TERMINATED && argument.has("commandId")) {
            // The digest keeps another command that has used the id from passing for this one.
            ObjectNode asked = Json.object()
                    .put("commandId", argument.path("commandId").asText())
                    .put("digest", name + " " + Signing.digestOf(argument).substring(0, 16));
            Answer first = query("command", Answer.class, asked);
            if (first != null) return first;
        }
        if (status.status().isClosed()) {
            return Answer.refusal(name.equals("decide") ? "TASK_CLOSED" : "INSTANCE_CLOSED", ended(status) + ".");
        }
        if (String.valueOf(why.getCause()).contains("No registered handler")) {
            return Answer.refusal("INVALID_COMMAND", "\"" + name + "\" is not a command.");
        }
        throw new StepwellException(
                "UNAVAILABLE", "Instance \"" + id + "\" did not take the command. Send it again.", why);
    }

    private String findTenant() {
        String known = tenant;
        if (known != null) return known;
        var own = link.describe(id);
        known = Link.memo(own, "tenant")
                .or(() -> Optional.ofNullable(own.getRootExecution())
                        .filter(root -> !root.getWorkflowId().equals(id))
                        .flatMap(root -> Link.memo(link.describe(root.getWorkflowId()), "tenant")))
                .orElse(Link.DEFAULT_TENANT);
        tenant = known;
        return known;
    }

    private <T> T query(String name, Class<T> type, Object... args) {
        return Json.read(link.call(id, () -> workflow.query(name, RawValue.class, args)), type);
    }

    private static String ended(Status status) {
        return "The instance has ended as " + wordFor(status.status());
    }

    private static String wordFor(Status.Name status) {
        return status.name().toLowerCase(Locale.ROOT);
    }
}
