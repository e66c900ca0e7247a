package stepwell.client;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;
import static stepwell.client.Wire.assertFails;
import static stepwell.client.Wire.parse;
import static stepwell.client.Wire.text;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.ByteString;
import io.temporal.api.common.v1.Payload;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

class VectorsTest {
    private static final Map<String, Class<?>> READERS = Map.of(
            "answer", Answer.class,
            "status", Status.class,
            "context", Layers.class,
            "result", Result.class,
            "tool-call", ToolCall.class,
            "compensation", Compensation.class);

    private static Stream<DynamicTest> forEach(String file, Consumer<JsonNode> check) {
        return Wire.vectors(file).stream().map(vector -> dynamicTest(text(vector, "name"), () -> check.accept(vector)));
    }

    /** Every key on the wire has been kept. Enums are in capitals. */
    private static void assertHolds(JsonNode wire, JsonNode read) {
        if (wire.isObject()) {
            wire.fieldNames().forEachRemaining(key -> {
                if (!key.equals("newer")) assertHolds(wire.get(key), read.required(key));
            });
        } else if (wire.isArray()) {
            assertEquals(wire.size(), read.size());
            for (int at = 0; at < wire.size(); at++) assertHolds(wire.get(at), read.get(at));
        } else if (wire.isNumber()) {
            assertEquals(wire.doubleValue(), read.doubleValue());
        } else {
            assertTrue(wire.toString().equalsIgnoreCase(read.toString()), wire + " became " + read);
        }
    }

    @TestFactory
    Stream<DynamicTest> theSchemasJudgeAlikeAndNothingIsLost() {
        return forEach("shapes", vector -> {
            JsonNode value = vector.get("value");
            assertEquals(vector.get("valid").asBoolean(), Wire.fits(text(vector, "schema"), value));
            Class<?> reader = READERS.get(text(vector, "schema"));
            if (reader == null || !vector.get("valid").asBoolean()) return;
            assertHolds(value, Json.MAPPER.valueToTree(Json.read(Json.toPayload(value), reader)));
        });
    }

    @Test
    void theNamesAreThoseOfTheSchemas() {
        JsonNode status = Wire.file("schemas/status").get("properties");
        assertEquals(status.at("/status/enum"), known(Status.Name.values()));
        assertEquals(status.at("/tasks/items/properties/kind/enum"), known(Task.Kind.values()));
        assertEquals(Task.Kind.UNKNOWN, Json.read(Json.toPayload(parse("\"newer\"")), Task.Kind.class));
    }

    private static JsonNode known(Enum<?>[] names) {
        var words = Stream.of(names).map(name -> name.name().toLowerCase(Locale.ROOT));
        return Json.MAPPER.valueToTree(
                words.filter(word -> !word.equals("unknown")).toList());
    }

    @Test
    void typedCommandsAreTheValidVectors() {
        var ann = Command.by("ann");
        var decide = ann.decide("t1-k3x9qa", "approve").commandId("c1").comment("Fine.\n");
        List<Command<?>> commands = List.of(
                decide.data(parse("{\"limit\":5000,\"note\":null}")).with("signature", "v1.1.00"),
                ann.routeBack("draft").comment(null),
                ann.routeBack(3)
                        .task("t1-k3x9qa")
                        .comment("Again.")
                        .thenReturn()
                        .force(),
                ann.command("routeTo").with("to", "order").with("data", false),
                ann.command("pause"));
        for (Command<?> command : commands) {
            assertTrue(
                    Wire.vectors("shapes").stream()
                            .filter(vector -> text(vector, "schema").equals("commands/" + command.name()))
                            .anyMatch(vector -> vector.get("valid").asBoolean()
                                    && vector.get("value").equals(command.argument())),
                    command.argument().toString());
        }
    }

    @TestFactory
    Stream<DynamicTest> digest() {
        return forEach("digests", vector -> assertEquals(text(vector, "digest"), digestOf(vector)));
    }

    @TestFactory
    Stream<DynamicTest> whatWouldArriveChangedIsRefusedByItsPlace() {
        return forEach(
                "unsendable",
                vector -> assertFails("INVALID_INPUT", ": " + text(vector, "at") + " ", () -> digestOf(vector)));
    }

    private static String digestOf(JsonNode vector) {
        return Signing.digestOf((ObjectNode) parse(text(vector, "json")));
    }

    @TestFactory
    Stream<DynamicTest> signature() {
        return forEach("signatures", vector -> {
            var argument = (ObjectNode) vector.get("argument");
            var expiry = Instant.ofEpochSecond(vector.get("expiry").asLong());
            assertEquals(
                    text(vector, "signature"),
                    Signing.sign(
                            text(vector, "key"),
                            text(vector, "tenant"),
                            text(vector, "id"),
                            text(vector, "action"),
                            argument,
                            expiry));
        });
    }

    @TestFactory
    Stream<DynamicTest> owner() {
        return forEach(
                "owners",
                vector -> assertEquals(
                        vector.get("owner").textValue(),
                        Instance.ownerOf(text(vector, "task")).orElse(null)));
    }

    @TestFactory
    Stream<DynamicTest> decryption() {
        return forEach("encryption", vector -> {
            var data = ByteString.copyFrom(Base64.getDecoder().decode(text(vector, "sealed")));
            var sealed = Payload.newBuilder()
                    .putMetadata("encoding", ByteString.copyFromUtf8("binary/encrypted"))
                    .putMetadata("encryption-key-id", ByteString.copyFromUtf8(text(vector, "keyId")));
            var plain = List.of(Payload.newBuilder()
                    .putMetadata("encoding", ByteString.copyFromUtf8(text(vector, "encoding")))
                    .setData(ByteString.copyFromUtf8(text(vector, "text")))
                    .build());
            var cipher = new PayloadCipher(List.of("a newer key", text(vector, "key")));
            assertEquals(plain, cipher.decode(List.of(sealed.setData(data).build())));
            assertEquals(plain, cipher.decode(plain));
            var older = new PayloadCipher(List.of(text(vector, "key")));
            assertFails("INVALID_CONFIG", "key", () -> older.decode(cipher.encode(plain)));
            for (var damaged : List.of(data.substring(0, data.size() - 1), ByteString.EMPTY)) {
                assertFails(
                        "DAMAGED",
                        "changed",
                        () -> cipher.decode(List.of(sealed.setData(damaged).build())));
            }
        });
    }
}
