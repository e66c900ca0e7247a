package stepwell.client;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.ImmutableList;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.function.Executable;

/** The schemas and vectors that every client shares. */
final class Wire {
    private static final SchemaRegistry SCHEMAS = SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_2020_12);

    private Wire() {}

    static JsonNode parse(String json) {
        try {
            return Json.MAPPER.readTree(json);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    static JsonNode file(String name) {
        try {
            return parse(Files.readString(Path.of("../wire", name + ".json")));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    static List<JsonNode> vectors(String name) {
        List<JsonNode> vectors = ImmutableList.copyOf(file("vectors/" + name));
        assertFalse(vectors.isEmpty());
        return vectors;
    }

    static String text(JsonNode vector, String key) {
        return vector.required(key).asText();
    }

    static boolean fits(String schema, JsonNode value) {
        return SCHEMAS.getSchema(file("schemas/" + schema)).validate(value).isEmpty();
    }

    static void assertFails(String code, String words, Executable call) {
        StepwellException error = assertThrows(StepwellException.class, call);
        assertEquals(code, error.code(), error::toString);
        assertTrue(error.toString().contains(words), error::toString);
    }
}
