package stepwell.client;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;

/** The six layers of the context. */
public record Layers(
        @JsonProperty("SYSTEM") String system,
        @JsonProperty("PROCESS") ProcessLayer process,
        @JsonProperty("KNOWLEDGE") List<JsonNode> knowledge,
        @JsonProperty("HISTORY") List<JsonNode> history,
        @JsonProperty("WORKING") JsonNode working,
        @JsonProperty("EPHEMERAL") JsonNode ephemeral) {

    public record ProcessLayer(JsonNode input, JsonNode vars) {}
}
