package stepwell.client;

import com.fasterxml.jackson.annotation.JsonEnumDefaultValue;
import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Something that waits for a person. {@code node} is null for an incident that concerns the whole instance. */
public record Task(
        String id, Kind kind, @Nullable String node, List<String> assignees, List<String> decisions, JsonNode details) {
    public enum Kind {
        HUMAN,
        TOOL,
        INCIDENT,
        CONFLICT,
        BUDGET,
        /** One that a newer engine has added. */
        @JsonEnumDefaultValue
        UNKNOWN
    }
}
