package stepwell.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.hash.Hashing;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import org.erdtman.jcs.JsonCanonicalizer;

/** Signatures over starts and commands. {@link Stepwell} makes them itself when it has a key. */
public final class Signing {
    private Signing() {}

    /** The SHA-256 of an argument's RFC 8785 text, without its signature and its own null keys. */
    public static String digestOf(ObjectNode argument) {
        ObjectNode covered = Json.object();
        argument.fields().forEachRemaining(member -> {
            if (!member.getValue().isNull()) covered.set(member.getKey(), member.getValue());
        });
        return Hashing.sha256()
                .hashBytes(canonical(covered.without("signature")))
                .toString();
    }

    /** {@code action} is a command's name, or "start". */
    public static String sign(
            String key, String tenant, String id, String action, ObjectNode argument, Instant expiry) {
        long seconds = expiry.getEpochSecond();
        JsonNode signed = Json.MAPPER
                .createArrayNode()
                .add(tenant)
                .add(id)
                .add(action)
                .add(digestOf(argument))
                .add(seconds);
        return "v1." + seconds + "." + Hashing.hmacSha256(key.getBytes(UTF_8)).hashBytes(canonical(signed));
    }

    private static byte[] canonical(JsonNode value) {
        Json.checkSendable(value, "");
        try {
            return new JsonCanonicalizer(value.toString()).getEncodedUTF8();
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
