package stepwell.client;

import com.fasterxml.jackson.annotation.JsonEnumDefaultValue;
import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where an instance stands.
 *
 * @param version null until the definition has been loaded
 * @param tasks its own, and some of its descendants'
 * @param taskTotal given when descendants have more tasks than are listed
 * @param progress of each {@code forEach} under way, by node
 * @param error why a failed instance failed
 * @param sync given while records cannot be stored
 */
public record Status(
        Name status,
        String process,
        @Nullable Integer version,
        List<ActiveVisit> active,
        List<Task> tasks,
        List<BackTarget> backTargets,
        Usage usage,
        List<Warning> warnings,
        @Nullable Integer taskTotal,
        @Nullable Map<String, Progress> progress,
        @Nullable Failure error,
        @Nullable SyncTrouble sync,
        @Nullable String key,
        @Nullable String title,
        @Nullable Map<String, JsonNode> index) {

    public enum Name {
        QUEUED,
        RUNNING,
        INTERRUPTED,
        PAUSED,
        COMPLETED,
        COMPLETED_WITH_WARNINGS,
        CANCELLED,
        FAILED,
        TERMINATED,
        /** One that a newer engine has added. */
        @JsonEnumDefaultValue
        UNKNOWN;

        public boolean isClosed() {
            return switch (this) {
                case COMPLETED, COMPLETED_WITH_WARNINGS, CANCELLED, FAILED, TERMINATED -> true;
                case QUEUED, RUNNING, INTERRUPTED, PAUSED, UNKNOWN -> false;
            };
        }
    }

    public record ActiveVisit(String node, int visit, String branch) {}

    public record BackTarget(String node, int visit) {}

    public record Progress(int pending, int running, int completed, int blocked) {}

    public record Failure(String code, String message) {}

    public record SyncTrouble(String error, int waitingEvents) {}

    /** What still holds of this status once the run has been terminated. */
    Status terminated() {
        return terminated(process, version, usage, warnings, key, title, index);
    }

    /** For a run whose state cannot be read. */
    static Status terminated(String process) {
        return terminated(process, null, new Usage(0, 0, 0, 0, 0), List.of(), null, null, null);
    }

    private static Status terminated(
            String process,
            @Nullable Integer version,
            Usage usage,
            List<Warning> warnings,
            @Nullable String key,
            @Nullable String title,
            @Nullable Map<String, JsonNode> index) {
        return new Status(
                Name.TERMINATED,
                process,
                version,
                List.of(),
                List.of(),
                List.of(),
                usage,
                warnings,
                null,
                null,
                null,
                null,
                key,
                title,
                index);
    }
}
