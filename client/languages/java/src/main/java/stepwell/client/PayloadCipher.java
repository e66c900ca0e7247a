package stepwell.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.type.TypeReference;
import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import com.google.common.primitives.Bytes;
import com.google.protobuf.ByteString;
import io.temporal.api.common.v1.Payload;
import io.temporal.payload.codec.PayloadCodec;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * The engine's encryption of payloads, as a codec for Temporal. The first key encrypts, and any decrypts. A payload
 * that is not encrypted is taken as it is.
 */
public final class PayloadCipher implements PayloadCodec {
    private static final ByteString ENCODING = ByteString.copyFromUtf8("binary/encrypted");
    private static final int SALT_BYTES = 16;
    private static final int TAG_BYTES = 16;
    private static final SecureRandom RANDOM = new SecureRandom();

    private final Map<String, String> secrets = new LinkedHashMap<>();

    public PayloadCipher(List<String> keys) {
        if (keys.isEmpty()) throw new StepwellException("INVALID_CONFIG", "There must be at least one encryption key.");
        for (String key : keys) secrets.put(HexFormat.of().formatHex(derived(key, new byte[32], "key id"), 0, 8), key);
    }

    @Override
    public List<Payload> encode(List<Payload> payloads) {
        return payloads.stream().map(this::seal).toList();
    }

    @Override
    public List<Payload> decode(List<Payload> payloads) {
        return payloads.stream()
                .map(payload -> isEncrypted(payload) ? open(payload) : payload)
                .toList();
    }

    static boolean isEncrypted(Payload payload) {
        return ENCODING.equals(payload.getMetadataMap().get("encoding"));
    }

    static StepwellException unknownKey() {
        String message = "A payload is encrypted with a key that this client does not have.";
        return new StepwellException("INVALID_CONFIG", message + " Check STEPWELL_ENCRYPTION_KEY.");
    }

    private Payload seal(Payload payload) {
        var first = secrets.entrySet().iterator().next();
        var head = Json.object();
        payload.getMetadataMap().forEach((name, value) -> head.put(name, value.toByteArray()));
        byte[] plain =
                Bytes.concat((head + "\n").getBytes(UTF_8), payload.getData().toByteArray());
        byte[] salt = new byte[SALT_BYTES];
        RANDOM.nextBytes(salt);
        try {
            byte[] sealed = cipher(Cipher.ENCRYPT_MODE, first.getValue(), salt).doFinal(plain);
            return Payload.newBuilder()
                    .putMetadata("encoding", ENCODING)
                    .putMetadata("encryption-key-id", ByteString.copyFromUtf8(first.getKey()))
                    .putMetadata("writer", ByteString.copyFromUtf8("client"))
                    .setData(ByteString.copyFrom(Bytes.concat(salt, sealed)))
                    .build();
        } catch (GeneralSecurityException error) {
            throw new IllegalStateException("This JVM has no AES-256-GCM.", error);
        }
    }

    private Payload open(Payload payload) {
        String secret = secrets.get(payload.getMetadataOrDefault("encryption-key-id", ByteString.EMPTY)
                .toStringUtf8());
        if (secret == null) throw unknownKey();
        byte[] sealed = payload.getData().toByteArray();
        try {
            if (sealed.length < SALT_BYTES + TAG_BYTES) throw new IOException("It is too short.");
            byte[] plain = cipher(Cipher.DECRYPT_MODE, secret, Arrays.copyOf(sealed, SALT_BYTES))
                    .doFinal(sealed, SALT_BYTES, sealed.length - SALT_BYTES);
            int end = Bytes.indexOf(plain, (byte) '\n');
            var opened = Payload.newBuilder().setData(ByteString.copyFrom(plain).substring(end + 1));
            Json.MAPPER
                    .readValue(plain, 0, end, new TypeReference<Map<String, byte[]>>() {})
                    .forEach((name, value) -> opened.putMetadata(name, ByteString.copyFrom(value)));
            return opened.build();
        } catch (GeneralSecurityException | IOException error) {
            throw new StepwellException("DAMAGED", "An encrypted payload has been changed, and cannot be read.", error);
        }
    }

    private static Cipher cipher(int mode, String secret, byte[] salt) throws GeneralSecurityException {
        byte[] material = derived(secret, salt, "payload");
        Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
        cipher.init(
                mode, new SecretKeySpec(material, 0, 32, "AES"), new GCMParameterSpec(8 * TAG_BYTES, material, 32, 12));
        return cipher;
    }

    /** The first 64 bytes of HKDF-SHA256 (RFC 5869), which the JDK has only from version 25. No salt is 32 zeros. */
    private static byte[] derived(String secret, byte[] salt, String purpose) {
        HashFunction expand = Hashing.hmacSha256(
                Hashing.hmacSha256(salt).hashString(secret, UTF_8).asBytes());
        byte[] info = ("stepwell " + purpose).getBytes(UTF_8);
        byte[] first = expand.hashBytes(Bytes.concat(info, new byte[] {1})).asBytes();
        return Bytes.concat(
                first,
                expand.hashBytes(Bytes.concat(first, info, new byte[] {2})).asBytes());
    }
}
