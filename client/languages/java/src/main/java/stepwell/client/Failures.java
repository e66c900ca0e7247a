package stepwell.client;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Throwables;
import io.grpc.StatusRuntimeException;
import io.temporal.api.errordetails.v1.NamespaceNotFoundFailure;
import io.temporal.api.errordetails.v1.QueryFailedFailure;
import io.temporal.client.WorkflowClient;
import io.temporal.client.WorkflowUpdateTimeoutOrCancelledException;
import io.temporal.serviceclient.StatusUtils;

/** What Temporal's errors mean to a caller. */
final class Failures {
    private Failures() {}

    static StepwellException unreachable(String address, Throwable cause) {
        String hint = "Start it with `stepwell dev`, or set TEMPORAL_ADDRESS.";
        return new StepwellException("UNAVAILABLE", "Temporal at " + address + " cannot be reached. " + hint, cause);
    }

    /** An error that has no such meaning is given back as it is. */
    static RuntimeException translate(RuntimeException error, WorkflowClient client, String id) {
        for (Throwable cause : Throwables.getCausalChain(error)) {
            if (cause instanceof StepwellException ours) return ours;
            if (cause instanceof WorkflowUpdateTimeoutOrCancelledException) return unanswered(id, error);
            if (cause instanceof StatusRuntimeException grpc) return ofStatus(grpc, client, id);
        }
        return error;
    }

    private static StepwellException ofStatus(StatusRuntimeException error, WorkflowClient client, String id) {
        String address = client.getWorkflowServiceStubs().getOptions().getTarget();
        String details = requireNonNullElse(error.getStatus().getDescription(), "");
        if (StatusUtils.hasFailure(error, NamespaceNotFoundFailure.class)) {
            String message =
                    "Temporal has no namespace \"" + client.getOptions().getNamespace() + "\".";
            return new StepwellException("UNAVAILABLE", message + " Check TEMPORAL_NAMESPACE.", error);
        }
        if (StatusUtils.hasFailure(error, QueryFailedFailure.class))
            return new StepwellException("NOT_FOUND", details, error);
        if (details.contains("size exceeds limit") || details.contains("larger than max")) {
            return new StepwellException("TOO_LARGE", "That is more than Temporal carries in one message.", error);
        }
        String refused = "Temporal refused: " + details;
        return switch (error.getStatus().getCode()) {
            case NOT_FOUND -> new StepwellException("NOT_FOUND", "There is no instance \"" + id + "\".", error);
            case UNAVAILABLE -> unreachable(address, error);
            case PERMISSION_DENIED, UNAUTHENTICATED -> {
                String hint = "Check TEMPORAL_API_KEY and TEMPORAL_TLS_*.";
                yield new StepwellException(
                        "UNAVAILABLE", "Temporal at " + address + " refused the credentials. " + hint, error);
            }
            case DEADLINE_EXCEEDED, CANCELLED, FAILED_PRECONDITION -> unanswered(id, error);
            case RESOURCE_EXHAUSTED -> new StepwellException("BUSY", refused, error);
            case INVALID_ARGUMENT -> new StepwellException("INVALID_INPUT", refused, error);
            default -> new StepwellException("UNAVAILABLE", refused, error);
        };
    }

    private static StepwellException unanswered(String id, Throwable cause) {
        String hint = "Are workers running for the roles workflow and storage (`stepwell worker`)?";
        return new StepwellException("UNAVAILABLE", "Instance \"" + id + "\" did not answer in time. " + hint, cause);
    }
}
