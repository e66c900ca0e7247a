package stepwell.client;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.ByteString;
import io.temporal.api.common.v1.Payload;
import io.temporal.common.converter.JacksonJsonPayloadConverter;
import io.temporal.common.converter.RawValue;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/** JSON is written and read here, whatever converter the Temporal client has, so that what is signed is what is sent. */
final class Json {
    static final ObjectMapper MAPPER = mapper();

    private static final BigDecimal SAFE_INTEGER = BigDecimal.valueOf((1L << 53) - 1);

    private Json() {}

    private static ObjectMapper mapper() {
        ObjectMapper mapper = JacksonJsonPayloadConverter.newDefaultObjectMapper()
                .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES, DeserializationFeature.ACCEPT_FLOAT_AS_INT)
                .enable(DeserializationFeature.READ_UNKNOWN_ENUM_VALUES_USING_DEFAULT_VALUE);
        return mapper.setConfig(mapper.getDeserializationConfig().with(MapperFeature.ACCEPT_CASE_INSENSITIVE_ENUMS));
    }

    static ObjectNode object() {
        return MAPPER.createObjectNode();
    }

    /** A copy with one key set, or left out if the value is null. */
    static ObjectNode with(ObjectNode object, String key, @Nullable Object value) {
        ObjectNode copy = object().setAll(object);
        try {
            JsonNode tree = MAPPER.valueToTree(value);
            return tree.isNull() ? copy.without(key) : copy.set(key, tree);
        } catch (IllegalArgumentException error) {
            throw new StepwellException("INVALID_INPUT", key + " is not JSON: " + error.getMessage(), error);
        }
    }

    /** Refuses what would not arrive as it was meant: the engine reads every number as a double. */
    static void checkSendable(JsonNode value, String path) {
        if (value.isObject()) {
            value.fields().forEachRemaining(member -> {
                checkText(member.getKey(), path);
                checkSendable(member.getValue(), path.isEmpty() ? member.getKey() : path + "." + member.getKey());
            });
        } else if (value.isArray()) {
            for (int at = 0; at < value.size(); at++) checkSendable(value.get(at), path + "[" + at + "]");
        } else if (value.isTextual()) {
            checkText(value.textValue(), path);
        } else if (value.isDouble() || value.isFloat()) {
            if (!Double.isFinite(value.doubleValue())) throw unsendable(path, "is not a finite number");
        } else if (value.isNumber() && value.decimalValue().abs().compareTo(SAFE_INTEGER) > 0) {
            throw unsendable(path, "is beyond 2^53 - 1, where the engine would round it. Send it as a string");
        }
    }

    private static void checkText(String text, String path) {
        if (!StandardCharsets.UTF_8.newEncoder().canEncode(text))
            throw unsendable(path, "holds half of a surrogate pair");
    }

    private static StepwellException unsendable(String path, String problem) {
        return new StepwellException("INVALID_INPUT", (path.isEmpty() ? "The argument" : path) + " " + problem + ".");
    }

    static RawValue toPayload(JsonNode value) {
        checkSendable(value, "");
        return new RawValue(Payload.newBuilder()
                .putMetadata("encoding", ByteString.copyFromUtf8("json/plain"))
                .setData(ByteString.copyFromUtf8(value.toString()))
                .build());
    }

    static <T> T read(RawValue value, Class<T> type) {
        if (PayloadCipher.isEncrypted(value.getPayload())) throw PayloadCipher.unknownKey();
        try {
            return convert(MAPPER.readTree(value.getPayload().getData().toByteArray()), type);
        } catch (IOException error) {
            throw new StepwellException("INVALID_OUTPUT", "The answer is not JSON.", error);
        }
    }

    static <T> T convert(JsonNode value, Class<T> type) {
        try {
            return MAPPER.treeToValue(value, type);
        } catch (JsonProcessingException error) {
            String message = "The answer does not fit " + type.getName() + ": " + error.getOriginalMessage();
            throw new StepwellException("INVALID_OUTPUT", message, error);
        }
    }
}
